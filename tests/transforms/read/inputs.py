"""Writing small inputs, and reading them back as plain Python."""

from datetime import UTC, date, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from docscore.transforms.core.days import Days
from docscore.transforms.read.plan import plan_inputs
from docscore.transforms.read.tasks import read_task
from docscore.transforms.settings.models import Settings

DAY = date(2026, 3, 2)
NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
ONE_DAY = Days(DAY, DAY)
PLAIN = [{"document_id": "1", "processed_at": NOON, "header": {"total": "1"}}]


def write(path, data, **options):
    """Write a table, a dict of columns or a list of rows."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    table = pa.Table.from_pylist(data) if isinstance(data, list) else pa.table(data)
    pq.write_table(table, path, **options)
    return path


def records_of(batch):
    """Each record's columns, with `cells` as a sorted list of (name, line item, text, confidence).

    A header field goes by its name, and any other by `section.name`.
    """
    cells, records = batch.cells, batch.records.drop_columns(["cells", "text"]).to_pylist()
    names = [name if part == "header" else f"{part}.{name}" for part, name in batch.fields]
    values = [
        (names[field], line_item, text, None if confidence < 0 else confidence / 1e6)
        for (field, line_item, confidence, _), text in zip(
            cells.cells.tolist(), cells.texts.to_pylist(), strict=True
        )
    ]
    for record, start, end in zip(records, cells.first, cells.first[1:], strict=False):
        record["cells"] = sorted(values[start:end], key=repr)
    return records


class Inputs:
    """Two sides in a folder. One that is not given is a plain document."""

    def __init__(self, folder, truth=PLAIN, predictions=PLAIN, days=None, **settings):
        settings["predictions"] = settings.pop("predictions_settings", {})
        self.settings, self.days = Settings(**settings), days or Days()
        places = [
            data if isinstance(data, str | Path) else write(folder / f"{name}.parquet", data)
            for name, data in (("truth", truth), ("predictions", predictions))
        ]
        self.plan = plan_inputs(*map(str, places), self.settings, self.days)

    def labels(self, only=None):
        return self._read(self.plan.label_tasks, only)

    def predictions(self, only=None):
        return self._read(self.plan.prediction_tasks, only)

    def _read(self, tasks, only):
        batches = (b for task in tasks for b in read_task(task, self.settings, self.days, only))
        return [record for batch in batches for record in records_of(batch)]


def predicted(folder, data, **settings):
    return Inputs(folder, predictions=data, **settings).predictions()


def labelled(folder, data, **settings):
    return Inputs(folder, truth=data, **settings).labels()


def column(records, name):
    return [record[name] for record in records]


def by_document(records):
    """The cells of each id, whatever records they came in."""
    cells = {}
    for record in records:
        assert record["reason"] is None
        cells.setdefault(record["document_id"], []).extend(record["cells"])
    return {key: sorted(found, key=repr) for key, found in cells.items()}
