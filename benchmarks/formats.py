"""The same orders in each format, against Parquet; and a vendor's responses, against parsing them.

uv run python -m benchmarks.formats [CASE ...]
"""

import gc
import json
import random
import time

import duckdb
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic_core import from_json

from benchmarks.speed import Bench, main
from docscore.transforms.core.days import Days
from docscore.transforms.read.plan import plan_inputs
from docscore.transforms.settings.models import Settings

ROWS = "select * from '{}/*.parquet'"


class Formats(Bench):
    def converted(self, name, query, documents=None):
        """Write each side of the orders as one file, once. `query` is given the side's folder."""
        paths = []
        for side in self.orders("base", documents):
            paths.append(path := side.with_name(f"{side.name}-{name}"))
            if not path.exists():
                duckdb.sql(f"copy ({query(side)}) to '{path}'")
        return paths

    def against_parquet(self, label, inputs):
        cost = self.run(inputs)
        ratio = cost.cpu / self.base.cpu
        measured = f"{cost}: {ratio:.2f}× Parquet ({self.base.cpu:.1f} CPU-s)"
        return label, measured, "3×, 2 GiB", ratio <= 3 and cost.gib < 2

    def case_lines(self):
        inputs = self.converted("lines.jsonl", ROWS.format)
        yield self.against_parquet(f"{self.documents:,} documents as JSON Lines", inputs)

    def case_csv(self):
        inputs = self.converted("items.csv", _item_rows)
        yield self.against_parquet("as CSV, a row for each line item", inputs)

    def case_broken(self):
        truth, clean = self.converted("lines.jsonl", ROWS.format)
        broken, rng = clean.with_name("broken.jsonl"), random.Random(0)
        with clean.open() as lines, broken.open("w") as written:
            written.writelines(f"{line[:300]}\n" if rng.random() < 0.01 else line for line in lines)
        label, measured, *_ = self.against_parquet("with 1% of lines cut short", (truth, broken))
        yield label, measured, "", None

    def case_large(self):
        inputs = self.converted("lines.jsonl", ROWS.format, 2 * self.documents)
        tasks = len(plan_inputs(*map(str, inputs), Settings(), Days()).prediction_tasks)
        cost = self.run(inputs)
        busy = cost.cpu / cost.wall / min(2, pa.cpu_count())
        label = f"one file of {inputs[1].stat().st_size / 1e9:.1f} GB, and its labels"
        measured = f"{cost}: {tasks} tasks, cores {busy:.0%} busy"
        yield label, measured, "shared, 2 GiB", tasks > 1 and cost.gib < 2

    def case_files(self):
        count = self.documents // 50
        truth, lines = self.converted("lines.jsonl", ROWS.format, count)
        (folder := lines.with_name("files")).mkdir(exist_ok=True)
        for number, line in enumerate(lines.read_text().splitlines()):
            (folder / f"{number}.json").write_text(line)
        yield f"{count:,} JSON files", str(self.run((truth, folder))), "", None

    def case_excel(self):
        count = self.documents // 200
        truth, predictions = self.orders("base", count)
        rows, book = duckdb.sql(_item_rows(truth)), openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in (rows.columns, *rows.fetchall()):
            sheet.append(row)
        book.save(path := truth.with_name("labels.xlsx"))
        yield f"{count:,} labels in a workbook", str(self.run((path, predictions))), "", None

    def case_responses(self):
        count = self.documents // 25
        truth, predictions = self.orders("base", count)
        (folder := predictions.with_name("responses")).mkdir(exist_ok=True)
        for order in pq.read_table(predictions).to_pylist():
            (folder / f"{order['document_id']}.json").write_text(json.dumps(_response(order)))
        cost, rates = self.run((truth, folder), settings=""), []
        gc.disable()  # or it would take most of the time
        for parse in (from_json, json.loads):
            start = time.process_time()
            for path in folder.iterdir():
                parse(path.read_bytes())
            rates.append((time.process_time() - start) / cost.cpu)
        gc.enable()
        size = sum(path.stat().st_size for path in folder.iterdir()) / count
        measured = f"{cost}: {rates[0]:.2f}× the rate of parsing them; {rates[1]:.2f}× `json`'s"
        label = f"{count:,} Document AI responses of {size / 1000:.0f} kB"
        yield label, measured, "0.5×", min(rates) >= 0.5


def _item_rows(folder):
    """The query that gives a row for each line item, with the header's columns repeated."""
    schema = pq.read_schema(next(folder.iterdir()))
    groups = {
        "header": schema.field("header").type,
        "item": schema.field("line_items").type.value_type,
    }
    columns = [name for name in schema.names if name not in ("header", "line_items")]
    for group, members in groups.items():
        for member in members:
            cell, name = f"{group}.{member.name}", member.name
            rated = f"{cell}.value as {name}, {cell}.confidence as {name}_confidence"
            columns.append(rated if pa.types.is_struct(member.type) else f"{cell} as {name}")
    items = f"select *, unnest(line_items) as item from '{folder}/*.parquet'"
    return f"select {', '.join(columns)} from ({items})"


def _response(order):
    """An order as Document AI would return it: entities, and a token for each word of the page."""

    def layout(number):
        segment = {"startIndex": str(7 * number), "endIndex": str(7 * number + 6)}
        corners = [{"x": 0.12345678 + n / 97, "y": number / 997} for n in range(4)]
        return {"textSegments": [segment]}, {"normalizedVertices": corners}

    def entity(name, cell):
        anchor, box = layout(len(name))
        place = {"textAnchor": anchor, "pageAnchor": {"pageRefs": [{"boundingPoly": box}]}}
        return {
            "type": name,
            "mentionText": cell["value"],
            "confidence": cell["confidence"],
        } | place

    entities = [entity(*pair) for pair in order["header"].items()]
    for row in order["line_items"]:
        cells = [entity(f"line_item/{name}", cell) for name, cell in row.items()]
        entities.append({"type": "line_item", "confidence": 1, "properties": cells})
    words = 100 + 12 * len(order["line_items"])
    tokens = [
        {"layout": dict(zip(("textAnchor", "boundingPoly"), layout(n), strict=True))}
        for n in range(words)
    ]
    return {"text": "word " * words, "pages": [{"tokens": tokens}], "entities": entities}


if __name__ == "__main__":
    main(Formats, __doc__)
