from docscore.tools.shift import source
from docscore.transforms import storage
from tests.pipeline.tools.shift.study import read, receipt, receipts, refusal, shift, write


def ids(output):
    pages, truth = (
        [row["document_id"] for row in read(output / side)] for side in ("pages", "ground_truth")
    )
    assert set(truth) == set(pages)
    return pages


def test_a_rerun_replaces_its_own_files_and_no_others(tmp_path, monkeypatch):
    output = tmp_path / "out"
    with monkeypatch.context() as patch:
        patch.setattr(source, "_BUCKET_BYTES", 1000)
        shift(
            write(tmp_path / "in.parquet", receipts(6)), output, "--shift", "merge,digits,deletion"
        )
    theirs = [
        output / "notes.txt",
        output / "pages/digits/_mine.parquet",
        output / "tables/docscore-00000.parquet",
    ]
    for path in theirs:
        write(path, [{"a": 1}])
    shift(write(tmp_path / "in.parquet", receipts(1)), output, "--shift", "merge")
    assert ids(output) == ["r0", "r0~shift~merge~1"]
    assert all(path.exists() for path in theirs)
    assert not (output / "pages/deletion").exists()
    assert not list(output.glob("*staging*"))


def test_add_keeps_the_other_shifts_of_the_same_pages_only(tmp_path):
    pages, output = write(tmp_path / "in.parquet", receipts(1)), tmp_path / "out"
    shift(pages, output, "--shift", "merge,shuffle", "--copies", 3)
    record = shift(pages, output, "--shift", "digits,shuffle", "--copies", 1, "--add")
    expected = ["r0", "r0~shift~digits~1", "r0~shift~merge~1", "r0~shift~shuffle~1"]
    assert ids(output) == expected
    assert [row["shift"] for row in record["shifts"]] == ["merge", "digits", "shuffle"]

    write(pages, [receipt(1) | {"document_id": "r0"}])
    assert "other pages" in refusal(pages, output, "--shift", "deletion", "--add")
    assert ids(output) == expected


def test_a_failed_run_leaves_the_copies_as_they_were(tmp_path):
    output = tmp_path / "out"
    shift(write(tmp_path / "in.parquet", receipts(1)), output, "--shift", "merge")
    before = sorted(output.rglob("*"))
    refusal(write(tmp_path / "in.parquet", receipts(2) * 2), output)
    assert sorted(output.rglob("*")) == before


def test_a_run_cut_off_while_publishing_is_mended_by_the_next(tmp_path, monkeypatch):
    pages, output = write(tmp_path / "in.parquet", receipts(1)), tmp_path / "out"
    shift(pages, output, "--shift", "merge")
    move = storage.move

    def fail_on_truth(old, new):
        if "ground_truth/digits" in new:
            raise OSError(28, "No space left on device")
        move(old, new)

    with monkeypatch.context() as patch:
        patch.setattr(storage, "move", fail_on_truth)
        refusal(pages, output, "--shift", "digits", exit_code=1)
    assert "cut off" in refusal(pages, output, "--add")
    shift(pages, output, "--shift", "deletion")
    assert ids(output) == ["r0", "r0~shift~deletion~1"]


def test_an_output_inside_the_input_is_not_read_again(tmp_path):
    write(tmp_path / "in.parquet", receipts(1))
    for _ in range(2):
        shift(tmp_path, tmp_path / "out", "--shift", "merge")
    assert ids(tmp_path / "out") == ["r0", "r0~shift~merge~1"]


def test_copies_are_not_mixed_into_the_input(tmp_path):
    write(tmp_path / "pages/in.parquet", receipts(1))
    assert "Change --output" in refusal(tmp_path / "pages", tmp_path)
