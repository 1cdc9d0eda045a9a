"""Each document counts once, and a bad row hurts only itself and its own day."""

import os
import shutil
from datetime import datetime, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from docscore import Settings, score_tables
from docscore.cli import main
from tests.transforms.publish.nights import Nights, day, label, labels, predictions

NOON = datetime(2026, 3, 2, 12)


def value_rows(*cells, **columns):
    return [
        {"document_id": 1, "line_item": n, "field": f, "value": v} | columns for n, f, v in cells
    ]


def outcomes(truth, predicted, **chosen):
    found = score_tables(*map(pa.Table.from_pylist, (truth, predicted)), Settings(**chosen))
    return [
        tuple(row.values())
        for row in found["documents"].select(["correct", "missing", "spurious"]).to_pylist()
    ]


ORDER = value_rows((None, "po", "7"), (None, "po", "7"), (None, "total", "5"), (0, "sku", "a"))


@pytest.mark.parametrize("revisions", [None, "document", "value"])
@pytest.mark.parametrize(("true_times", "times"), [(1, 2), (2, 1), (1, 3), (2, 2)])
def test_value_rows_that_were_all_written_again_count_once(true_times, times, revisions):
    chosen = {"predictions": {"revisions": revisions}}
    assert outcomes(ORDER * true_times, ORDER * times, **chosen) == [(4, 0, 0)]


def test_a_value_that_a_model_repeats_is_spurious():
    assert outcomes(ORDER, [*ORDER, ORDER[0]]) == [(4, 0, 1)]
    assert outcomes(ORDER[:1], ORDER[:2]) == [(1, 0, 1)]
    twice = [row | {"confidence": confidence} for confidence in (0.9, 0.8) for row in ORDER]
    assert outcomes(ORDER, twice) == [(4, 0, 4)]


@pytest.mark.parametrize("as_value_rows", [False, True])
def test_many_documents_under_one_id_are_rejected_and_many_retries_are_not(tmp_path, as_value_rows):
    rows = [
        {"document_id": name, "processed_at": NOON + timedelta(0, n)}
        | ({"field": "total", "value": total} if as_value_rows else {"header": {"total": total}})
        for n in range(60)
        for name, total in (("unknown", str(n)), ("0-0", "10.5"))
    ]
    nights = Nights(tmp_path).write(labels(1), rows)
    record = nights.json(nights.config('[predictions]\nrevisions = "document"'))
    assert (record["counts"]["documents"], record["counts"]["rejected"]) == (1, 1)
    notes = " ".join(record["notes"])
    assert "over 50 different documents have this id" in notes
    assert "'unknown'" in notes
    assert "0 of labels and 118 of predictions" in notes


def test_a_label_without_an_id_counts_on_the_day_of_its_folder(tmp_path):
    nights = Nights(tmp_path)
    for on in range(14):
        rows = [*labels(2, on), label(0, on, document_id=None)]
        nights.write(rows, predictions(2, on), name=f"date={day(on)}/part")
    record = nights.json(f"--date={day(13)}", "--lookback=2")
    assert [counts["rejected"] for counts in record["days"].values()] == [1, 1, 1]


def test_true_values_that_labeled_fields_leaves_out_are_counted(tmp_path):
    nights = Nights(tmp_path).write(labels(3, labeled_fields=["po"]), predictions(3))
    assert "`labeled_fields` does not name them: 3." in nights.run().stdout


@pytest.mark.parametrize("through_link", [False, True])
def test_an_output_inside_an_input_is_no_input(tmp_path, through_link):
    (tmp_path / "link").symlink_to("truth")
    nights = Nights(tmp_path, "link/out" if through_link else "truth/out")
    nights.write(labels(2), predictions(2)).run()
    assert nights.json()["counts"]["labeled"] == 2
    inputs = ["--ground-truth", nights.truth, "--predictions", nights.predicted]
    for command in (["explain", "0-1"], ["init"]):
        assert CliRunner().invoke(main, [*command, *inputs]).exit_code == 0


def test_a_folder_that_is_no_text_or_no_day_is_named(tmp_path):
    nights = Nights(tmp_path).write(labels(2), predictions(2))
    nights.run()
    shutil.copytree(
        f"{nights.output}/quality/date={day(0)}", f"{nights.output}/quality/date=2026-02-30"
    )
    assert "date=2026-02-30 is no day" in nights.run(exit_code=1).stderr
    folder = tmp_path / "truth" / os.fsdecode(b"k=caf\xe9")
    folder.mkdir()
    (tmp_path / "truth/part.parquet").rename(folder / "part.parquet")
    assert "is not UTF-8 text" in nights.run(exit_code=2).stderr


def test_sixteen_bytes_of_text_are_no_uuid():
    text = "ORDER-0000000001"
    truth = pa.table({"document_id": pa.array([text.encode()], pa.binary(16)), "a": [1]})
    found = score_tables(truth, {"document_id": [text], "a": [1]})["documents"]
    assert found.select(["document_id", "correct"]).to_pylist() == [
        {"document_id": text, "correct": 1}
    ]


def test_a_footer_that_counts_no_rows_is_not_believed(tmp_path):
    nights = Nights(tmp_path).write(labels(6), predictions(6))
    path = tmp_path / "truth/part.parquet"
    # In Thrift's compact form: the file's count of rows, and the start of its list of row groups.
    path.write_bytes(path.read_bytes().replace(b"\x16\x0c\x19\x1c", b"\x16\x00\x19\x1c"))
    assert pq.read_metadata(path).num_rows == 0
    assert nights.json()["counts"]["labeled"] == 6
    path.write_bytes(path.read_bytes()[:-4] + b"PARE")
    assert "it is encrypted" in nights.run(exit_code=1).stderr


def test_a_required_field_does_not_need_a_document_in_every_bucket(tmp_path):
    nights = Nights(tmp_path).write(labels(1), predictions(1))
    inputs = ["--ground-truth", nights.truth, "--predictions", nights.predicted]
    result = CliRunner().invoke(
        main, ["explain", "7", *inputs, nights.config("header.po.required = true")]
    )
    assert "has neither a label nor a prediction" in result.stderr


def test_values_that_both_sides_repeat_are_not_taken_for_a_doubled_export():
    rows = value_rows((None, "s", "a"), (None, "t", "b")) * 2
    rated = [row | {"confidence": 0.5 + n / 10} for n, row in enumerate(rows)]
    assert outcomes(rows, rated) == [(4, 0, 0)]
    assert outcomes([{"document_id": 1, "header": {"s": ["a"] * 2, "t": ["b"] * 2}}], rows) == [
        (4, 0, 0)
    ]


@pytest.mark.parametrize("table", ["quality", "sums", "alerts", "drift"])
def test_a_foreign_parquet_file_in_the_output_is_named(tmp_path, table):
    nights = Nights(tmp_path).write(labels(2) + labels(2, 1), predictions(2) + predictions(2, 1))
    nights.run()
    [path] = tmp_path.glob(f"out/*{table}/date={day(1)}/data.parquet")
    pq.write_table(pa.table({"other": [1]}), path)
    results = [
        CliRunner().invoke(main, arguments, catch_exceptions=False)
        for arguments in (["report", nights.output], nights.arguments(f"--date={day(0)}"))
    ]
    assert any(str(path) in result.output for result in results)
