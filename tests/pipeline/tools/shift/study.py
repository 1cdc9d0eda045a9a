"""Small pages, and running `docscore shift` on them."""

import io
import json
import random
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from click.testing import CliRunner
from PIL import Image

from docscore.cli import main
from docscore.tools.shift.columns import Columns
from docscore.tools.shift.source import gather_pages

PRODUCTS = ("Green tea", "Large coffee", "Apple cake", "Still water", "Fried rice")


def word(text, box, field=None, line_item=None, entity=None):
    return {
        "text": text,
        "box": list(box),
        "field": field,
        "line_item": line_item,
        "entity": entity,
    }


def receipt(number, rows=3):
    """A page of 400 by 500: a title, an order number, line items and a total."""
    chance, words = random.Random(number), []

    def line(text, x, y, field=None, line_item=None):
        for part in text.split():
            words.append(word(part, (x, y, x + 11 * len(part), y + 20), field, line_item))
            x += 11 * len(part) + 8

    line("Corner Shop", 130, 20)
    line(f"PO-{1000 + number}", 30, 70, "order")
    for row in range(rows):
        line(chance.choice(PRODUCTS), 30, 130 + 40 * row, "description", row)
        line(
            f"{chance.randint(10, 99)}.{chance.randint(11, 99)}", 300, 130 + 40 * row, "price", row
        )
    line("Total", 30, 330)
    line(f"{chance.randint(100, 999)}.25", 290, 330, "total")
    return {"document_id": f"r{number}", "page_width": 400, "page_height": 500, "words": words}


def receipts(count):
    return [receipt(number) for number in range(count)]


def as_word_rows(pages):
    return [
        {key: value for key, value in (page | word).items() if key not in ("words", "box")}
        | dict(zip(("x0", "y0", "x1", "y1"), word["box"], strict=True))
        for page in pages
        for word in page["words"]
    ]


def flat(pages):
    rows = pa.RecordBatch.from_pylist(pages)
    return gather_pages([rows], Columns(rows.schema))


def write(path, rows, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(
        rows if isinstance(rows, pa.Table) else pa.Table.from_pylist(rows), path, **options
    )
    return path


def read(folder):
    return sorted(pq.read_table(folder).to_pylist(), key=lambda row: row["document_id"])


def docscore(*arguments, exit_code=0):
    result = CliRunner().invoke(
        main, [str(argument) for argument in arguments], catch_exceptions=False
    )
    assert result.exit_code == exit_code, result.output
    return result


def shift(pages, output, *flags):
    flags = ("--direct_num_workers=1", *flags)
    return json.loads(
        docscore("shift", "--pages", pages, "--output", output, "--json", *flags).stdout
    )


def refusal(pages, output, *flags, exit_code=2):
    return docscore(
        "shift", "--pages", pages, "--output", output, *flags, exit_code=exit_code
    ).stderr


def copy_labeled_words(pages, model="reader"):
    """The predictions of a reader who makes no mistake, as value rows."""
    values = defaultdict(list)
    for page in pages:
        for word in page["words"]:
            if word["field"]:
                key = page["document_id"], word["field"], word["line_item"]
                values[*key, page.get("page"), word["entity"]].append(word["text"])
    return [
        dict(zip(("document_id", "field", "line_item"), key, strict=False))
        | {"value": " ".join(texts), "model_version": model}
        for key, texts in values.items()
    ]


def pixels(data):
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGB"))


def photograph(path, colour=(40, 160, 90)):
    path.parent.mkdir(exist_ok=True)
    Image.new("RGB", (64, 48), colour).save(path)
    return path.parent
