import json

import pytest

from docscore.transforms import storage
from tests.pipeline.tools.shift.study import (
    copy_labeled_words,
    docscore,
    read,
    receipts,
    shift,
    write,
)
from tests.transforms.storage.conftest import bucket, shim  # noqa: F401

pytestmark = pytest.mark.external


def test_a_study_runs_in_a_bucket(bucket, tmp_path):  # noqa: F811
    pages, output = write(tmp_path / "in.parquet", receipts(3)), f"{bucket}/shifted"
    storage.write_bytes(f"{bucket}/in/pages.parquet", pages.read_bytes())
    shift(f"{bucket}/in", output, "--shift", "merge")
    shift(f"{bucket}/in", output, "--shift", "digits:1")
    shift(pages, tmp_path / "local", "--shift", "digits:1")
    stored = {
        file.path.removeprefix(f"{output}/"): storage.read_bytes(file.path)
        for file in storage.list_files(output)
        if not file.path.endswith(".json")
    }
    local = (tmp_path / "local").rglob("*.parquet")
    assert stored == {
        str(path.relative_to(tmp_path / "local")): path.read_bytes() for path in local
    }

    answers = write(tmp_path / "a.parquet", copy_labeled_words(read(tmp_path / "local/pages")))
    inputs = ("--ground-truth", f"{output}/ground_truth", "--predictions", answers)
    docscore("run", *inputs, "--output", f"{bucket}/tables")
    page = ("--html", f"{bucket}/study.html", "--shifted", output)
    study = json.loads(docscore("robustness", f"{bucket}/tables", "--json", *page).stdout)
    assert [row["metrics"]["q"]["value"] for row in study["results"]] == [1, 1]
    assert b"PO-100" in storage.read_bytes(f"{bucket}/study.html")
