"""Small nightly inputs, and ways to run the job on them and to look at what it left."""

import json
import os
from datetime import date, datetime, time, timedelta
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from docscore.cli import main
from docscore.transforms import storage

FIRST = date(2026, 3, 2)


def day(number):
    return FIRST + timedelta(number)


def label(number, on=0, total="10.5", **columns):
    return {"document_id": f"{on}-{number}", "header": {"total": total, "po": "A"}} | columns


def prediction(number, on=0, total="10.5", confidence=0.9, **columns):
    return {
        "document_id": f"{on}-{number}",
        "processed_at": datetime.combine(day(on), time(12)),
        "model_version": "v1",
        "header": {"total": total, "total_confidence": confidence, "po": "A", "po_confidence": 0.9},
    } | columns


def labels(count, on=0, **columns):
    return [label(number, on, **columns) for number in range(count)]


def predictions(count, on=0, **columns):
    return [prediction(number, on, **columns) for number in range(count)]


class Nights:
    """Two input folders and an output below `root`, which may be on gs://."""

    def __init__(self, root, output="out"):
        self.root = str(root)
        self.truth, self.predicted = f"{root}/truth", f"{root}/predicted"
        self.output = f"{root}/{output}"

    def write(self, truth=None, predicted=None, name="part"):
        for folder, rows in ((self.truth, truth), (self.predicted, predicted)):
            if rows is not None:
                with storage.open_output(f"{folder}/{name}.parquet") as file:
                    pq.write_table(pa.Table.from_pylist(rows), file)
        return self

    def config(self, text):
        storage.write_bytes(f"{self.root}/docscore.toml", text.encode())
        return f"--config={self.root}/docscore.toml"

    def arguments(self, *flags):
        places = ["--ground-truth", self.truth, "--predictions", self.predicted]
        return ["run", *places, "--output", self.output, *map(str, flags)]

    def run(self, *flags, exit_code=0):
        result = CliRunner().invoke(main, self.arguments(*flags), catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result

    def json(self, *flags, exit_code=0):
        [line] = self.run("--json", *flags, exit_code=exit_code).stdout.splitlines()
        return json.loads(line)

    def refused(self, *flags, exit_code=1):
        """The message of a run that must fail and leave every byte as it was."""
        before = self.files()
        result = self.run(*flags, exit_code=exit_code)
        assert self.files() == before
        assert "Traceback" not in result.output
        assert "while running" not in result.output
        return result.stderr

    def files(self):
        found = storage.list_files(self.output)
        return {f.path.removeprefix(f"{self.output}/"): storage.read_bytes(f.path) for f in found}

    def tables(self):
        """The rows of each stored file, in an order that depends on nothing but the rows."""
        return {
            name: sorted(
                pq.ParquetFile(pa.BufferReader(data)).read().to_pylist(), key=_without_floats
            )
            for name, data in self.files().items()
            if name.endswith(".parquet")
        }

    def rows(self, table, on=0):
        data = storage.read_bytes(f"{self.output}/{table}/date={day(on)}/data.parquet")
        return pq.ParquetFile(pa.BufferReader(data)).read().to_pylist()

    def leftovers(self):
        return storage.list_files(f"{self.output}/_staging")


def _without_floats(row):
    exact = [str(value) for value in row.values() if not isinstance(value, float)]
    return exact, [round(value, 6) for value in row.values() if isinstance(value, float)]


def assert_same_tables(actual, expected):
    assert sorted(actual) == sorted(expected)
    for name, rows in expected.items():
        assert len(actual[name]) == len(rows), name
        for found, row in zip(actual[name], rows, strict=True):
            assert found == row or found == {key: _nearly(row[key]) for key in row}, name


def _nearly(value):
    return pytest.approx(value, rel=1e-9, abs=1e-12) if isinstance(value, float) else value


def scratch_files():
    return sorted(Path(os.environ["TMPDIR"]).glob("docscore-scratch-*"))
