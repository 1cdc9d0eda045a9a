"""The same few orders, saved in each format, and what a run makes of them."""

import csv
import gzip
import io
import json
import random
from datetime import date
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from docscore.transforms import storage
from docscore.transforms.core.days import Days
from docscore.transforms.join.joined import join
from docscore.transforms.read.plan import plan_inputs
from docscore.transforms.read.tasks import read_tasks
from docscore.transforms.score.scorer import score
from docscore.transforms.score.tables import document_rows
from docscore.transforms.settings.loading import parse_settings


def orders(count=12, seed=0):
    rng = random.Random(seed)
    return [
        {
            "document_id": f"{n:03}",
            "customer": "ab"[n % 2],
            "po": f"00{rng.randrange(100)}",
            "supplier": rng.choice(['Müller; "Söhne"', "Acme, Inc.", "two\nlines"]),
            "issued": date(2026, 3, 1 + n % 28),
            "total": rng.randrange(10_000) / 4,
            "items": [
                {"sku": f"S-{rng.randrange(50)}", "quantity": rng.randrange(1, 4)}
                for _ in range(n % 4)
            ],
        }
        for n in range(count)
    ]


def with_errors(documents):
    """Every third total is wrong, and every fourth document loses its last row."""
    return [
        one
        | {
            "total": one["total"] + (n % 3 == 0),
            "items": one["items"][: -1 if n % 4 == 3 else None],
        }
        for n, one in enumerate(documents)
    ]


def item_rows(documents, repeated=True, prefix=""):
    rows = []
    for one in documents:
        header = {key: value for key, value in one.items() if key != "items"}
        for n, item in enumerate(one["items"] or [dict.fromkeys(("sku", "quantity"))]):
            kept = header if repeated or not n else dict.fromkeys(header)
            rows.append(kept | {prefix + key: value for key, value in item.items()})
    return rows


def as_json(value, **options):
    return json.dumps(value, default=str, **options)


def as_lines(documents):
    return "".join(f"{as_json(one)}\n" for one in documents)


def as_csv(rows, **options):
    text = io.StringIO()
    writer = csv.DictWriter(text, [*rows[0]], **options)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def as_workbook(change=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in (
            [rows[0], *(row.values() for row in rows)] if isinstance(rows[0], dict) else rows
        ):
            sheet.append([*row])
    change(book)
    book.save(content := io.BytesIO())
    return content.getvalue()


def as_parquet(rows):
    pq.write_table(pa.Table.from_pylist(rows), content := io.BytesIO())
    return content.getvalue()


def save(folder, files):
    for name, content in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(content.encode() if isinstance(content, str) else content)
    return str(folder)


class Run:
    """Scores two sets of files, given as {name: content}."""

    def __init__(self, folder, truth, predicted, days=None, **settings):
        settings, days = parse_settings(settings), days or Days()
        places = save(folder / "truth", truth), save(folder / "predicted", predicted)
        self.plan = plan = plan_inputs(*places, settings, days)
        sides = (
            [*read_tasks(t, settings, days)] for t in (plan.label_tasks, plan.prediction_tasks)
        )
        self.scored = score(join(*sides, settings, days, plan.files, plan.labeled_paths), settings)
        self.documents = document_rows(self.scored, settings).to_pylist()
        self.rejects = self.scored.rejects.to_pylist()
        self.notes = " ".join(plan.notes)

    @property
    def outcomes(self):
        """The correct, wrong, missing and spurious values of each document."""
        names = ("correct", "wrong", "missing", "spurious")
        return {row["document_id"]: tuple(row[name] for name in names) for row in self.documents}

    @property
    def reasons(self):
        return [(row["document_id"], row["reason"]) for row in self.rejects]


def in_every_format(nights):
    """Save sixty orders, a part in each format, and return how many values are correct."""
    truth = orders(60)
    predicted = with_errors(truth)
    entities = [{"type": "po", "mentionText": "1", "confidence": 0.9, "pageAnchor": {}}]
    files = {
        f"{nights.truth}/a.csv.gz": gzip.compress(as_csv(item_rows(truth[:20])).encode()),
        f"{nights.truth}/b.xlsx": as_workbook(Orders=item_rows(truth[20:40])),
        f"{nights.truth}/c.json": as_json([*truth[40:], {"document_id": "scan", "po": "1"}]),
        f"{nights.predicted}/a.jsonl": as_lines(predicted[:40]),
        f"{nights.predicted}/b.tsv": as_csv(item_rows(predicted[40:55]), delimiter="\t"),
        **{f"{nights.predicted}/{o['document_id']}.json": as_json(o) for o in predicted[55:]},
        f"{nights.predicted}/scan.json": as_json({"text": "", "entities": entities}),
    }
    for path, content in files.items():
        storage.write_bytes(path, content.encode() if isinstance(content, str) else content)
    return sum(5 + 2 * len(one["items"]) for one in predicted) - 20 + 1
