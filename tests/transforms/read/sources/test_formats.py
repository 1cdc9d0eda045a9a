"""A format that knows nothing but the source interface works in every command."""

from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from docscore.cli import main
from docscore.transforms import storage
from docscore.transforms.read.sources.formats import FORMATS
from docscore.transforms.read.sources.source import Source, Split, reading
from tests.transforms.publish.nights import Nights, assert_same_tables, day, labels, predictions


@dataclass
class ArrowFile(Source):
    rows: list[int]

    def splits(self, wanted, days=None):
        for number, rows in enumerate(self.rows):
            yield Split(number, rows, self.file.size // len(self.rows), "some" if days else "all")

    @contextmanager
    def open(self):
        with storage.open_input(self.file.path, self.file.size) as opened:
            reader = pa.ipc.open_file(opened)
            yield lambda split, leaves, rows: iter([reader.get_batch(split.number)])


def arrow_sources(files, opening):
    for file in files:
        with reading(file.path), storage.open_input(file.path, file.size) as opened:
            table = pa.ipc.open_file(opened).read_all()
        yield ArrowFile(file, table.schema, [len(batch) for batch in table.to_batches()])


@pytest.fixture
def both(tmp_path, monkeypatch):
    """The same documents as Parquet, and with most of them as Arrow files."""
    monkeypatch.setitem(FORMATS, "arrow", arrow_sources)
    parquet, mixed = Nights(tmp_path / "parquet"), Nights(tmp_path / "mixed")
    for nights in (parquet, mixed):
        nights.write(labels(9) + labels(6, 1), predictions(9) + predictions(6, 1, total="3"))
        nights.write(labels(2, 2), predictions(2, 2), name="late")
    for path in (tmp_path / "mixed").glob("*/part.parquet"):
        table = pq.read_table(path)
        with pa.ipc.new_file(path.with_suffix(".arrow"), table.schema) as writer:
            writer.write_table(table, max_chunksize=4)
        path.unlink()
    return parquet, mixed


@pytest.mark.parametrize("flags", [[], [f"--date={day(1)}"]])
def test_the_job_gives_the_same_tables(both, flags):
    for nights in both:
        nights.run(*flags)
    assert len(both[1].rows("documents", 1)) == 6
    assert_same_tables(both[1].tables(), both[0].tables())


@pytest.mark.parametrize("command", [["init"], ["explain", "1-5"]])
def test_other_commands_say_the_same(both, command):
    results = [
        CliRunner().invoke(
            main, [*command, "--ground-truth", n.truth, "--predictions", n.predicted]
        )
        for n in both
    ]
    assert [result.exit_code for result in results] == [0, 0]
    assert results[1].stdout == results[0].stdout


def test_a_damaged_file_is_named(both):
    Path(both[1].truth, "part.arrow").write_bytes(b"not Arrow")
    assert f"Cannot read {both[1].truth}/part.arrow" in both[1].run(exit_code=1).stderr


def test_parquet_files_that_differ_only_in_the_name_of_a_struct_are_both_read(tmp_path):
    nights = Nights(tmp_path)
    for name in ("note", "iban"):
        header = {key: {"value": "1", "confidence": 0.9} for key in ("total", name)}
        rows = [{"document_id": name, "header": header}]
        nights.write(rows, rows, name=name)
    nights.run(f"--date={day(0)}", nights.config("[header.note]\nignore = true"))
    assert {row["field"]: row["correct"] for row in nights.rows("fields")} == {
        "total": 2,
        "iban": 1,
    }
