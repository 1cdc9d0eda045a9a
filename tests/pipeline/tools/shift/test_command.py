import importlib.util

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docscore.beam import runners
from docscore.beam import shift as shift_graph
from docscore.beam.flags import beam_options
from docscore.tools.shift import source
from docscore.tools.shift.job import Request, plan_job
from docscore.transforms.core.progress import Progress
from docscore.transforms.storage.blocks import BlockStore
from tests.pipeline.tools.shift.study import (
    as_word_rows,
    copy_labeled_words,
    docscore,
    photograph,
    read,
    receipt,
    receipts,
    refusal,
    shift,
    word,
    write,
)

WORDS = st.builds(
    word,
    st.text("aOl10.,- ", min_size=1, max_size=6).filter(str.strip),
    st.tuples(st.integers(0, 90), st.integers(0, 90)).map(lambda at: (*at, at[0] + 9, at[1] + 5)),
    st.sampled_from([None, "total", "description"]),
    st.sampled_from([None, 0, 1]),
    st.sampled_from([None, 0, 1]),
)
PAGES = st.lists(st.lists(WORDS, max_size=8), min_size=1, max_size=5).map(
    lambda pages: (
        [receipt(99) | {"page": 0}]
        + [
            {
                "document_id": f"d{n // 2}",
                "page": n,
                "page_width": 100,
                "page_height": 100,
                "words": words,
            }
            for n, words in enumerate(pages)
        ]
    )
)
TEXT_AND_BOXES = ("--shift", "digits:1,merge")
ALL_PLAIN = "lookalike:{0},digits:{0},deletion:{0},merge:{0},shuffle:{0},warp:{0}"


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.parquet")}


def unmarked(rows):
    marks = ("document_id", "shift")
    rows = sorted(rows, key=lambda row: row["source_document_id"])
    return [{key: value for key, value in row.items() if key not in marks} for row in rows]


@settings(max_examples=2)
@given(PAGES, st.integers())
def test_strength_0_changes_nothing(tmp_path_factory, pages, seed):
    folder = tmp_path_factory.mktemp("zero")
    given_pages, output = write(folder / "in.parquet", pages), folder / "out"
    flags = ("--images", "render", "--seed", seed)
    backgrounds = ("--shift", "background:0", "--backgrounds", photograph(folder / "b" / "b.png"))
    shift(given_pages, output, *flags, "--copies", 1, "--shift", ALL_PLAIN.format(0), *backgrounds)
    answers = write(folder / "answers.parquet", copy_labeled_words(read(output / "pages/shuffle")))
    record = shift(given_pages, output, *flags, "--shift", "move:0", "--predictions", answers)

    originals = read(output / "pages/original")
    assert [page["words"] for page in originals] == [page["words"] for page in read(given_pages)]
    assert len(record["shifts"]) == 8
    for side in ("pages", "ground_truth"):
        for row in record["shifts"]:
            assert unmarked(read(output / side / row["shift"])) == unmarked(
                read(output / side / "original")
            )


@settings(max_examples=4)
@given(PAGES, st.integers(), st.sampled_from([0.3, 1]))
def test_a_reader_who_copies_the_labelled_words_scores_1(tmp_path_factory, pages, seed, strength):
    folder = tmp_path_factory.mktemp("reader")
    flags = ("--seed", seed, "--copies", 2, "--shift", ALL_PLAIN.format(strength))
    shift(write(folder / "in.parquet", pages), folder / "out", *flags)
    answers = copy_labeled_words(read(folder / "out/pages"))
    inputs = (
        "--ground-truth",
        folder / "out/ground_truth",
        "--predictions",
        write(folder / "a.parquet", answers),
    )
    docscore("run", *inputs, "--output", folder / "tables")
    scores = pq.read_table(folder / "tables/documents").to_pylist()
    expected = {row["document_id"]: 1 for row in answers}
    assert {
        row["document_id"]: row["q"] for row in scores if row["q"] is not None
    } == pytest.approx(expected)


@settings(max_examples=2)
@given(PAGES, st.integers())
def test_a_seed_gives_the_same_copies_on_any_workers_from_any_files(tmp_path_factory, pages, seed):
    folder, pages = (
        tmp_path_factory.mktemp("workers"),
        pages + [r | {"page": 0} for r in receipts(12)],
    )
    table = pa.Table.from_pylist(pages)
    whole = write(folder / "whole.parquet", table)
    flags = ("--copies", 2, "--shift", ALL_PLAIN.format(0.5))
    shift(whole, folder / "one bucket", *flags, "--seed", seed)
    for part in range(3):
        write(folder / f"parts/{part}.parquet", table[::-1][part::3], row_group_size=2)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source, "_BUCKET_BYTES", 8000)
        patch.setattr(source, "_TASK_BYTES", 4000)
        for workers in (1, 3):
            shift(
                folder / "parts",
                folder / str(workers),
                *flags,
                "--seed",
                seed,
                f"--direct_num_workers={workers}",
            )
    assert len(files(folder / "3")) > len(files(folder / "one bucket"))
    assert files(folder / "1") == files(folder / "3")
    for side in ("pages", "ground_truth"):
        assert read(folder / "3" / side) == read(folder / "one bucket" / side)
    shift(whole, folder / "other seed", *flags, "--seed", seed + 1)
    assert read(folder / "other seed/pages") != read(folder / "3/pages")


def test_blocks_that_travel_inside_the_shuffle_as_on_a_cluster_give_the_same_copies(tmp_path):
    pages = write(tmp_path / "in.parquet", receipts(2))
    shift(pages, tmp_path / "local", "--shift", "digits")
    job = plan_job(Request(str(pages), str(tmp_path / "cluster"), ("digits",)))
    runners.execute(lambda p: shift_graph.build(p, job, BlockStore(), Progress()), beam_options())
    assert files(tmp_path / "cluster") == files(tmp_path / "local")


def test_copies_are_marked_and_keep_the_other_columns(tmp_path):
    page = receipt(0) | {"document_id": 7.0, "kind": "receipt", "customer": "a"}
    page["words"] = [word | {"ocr": 0.5} for word in page["words"]]
    write(tmp_path / "in/split=test/part", [page])
    record = shift(tmp_path / "in", tmp_path / "out", "--class-field", "kind")
    copies = {row["shift"]: row["documents"] for row in record["shifts"]}
    assert copies == {"lookalike": 1, "digits": 1, "deletion": 1, "merge": 1, "shuffle": 30}
    marks = {"document_id": "7~shift~merge~1", "shift": "merge", "source_document_id": "7"}
    marks |= {"customer": "a", "split": "test"}
    (merged,), truth = read(tmp_path / "out/pages/merge"), read(tmp_path / "out/ground_truth/merge")
    assert all(row.items() >= marks.items() for row in (merged, *truth))
    assert merged["words"][0] == word("Corner", (130, 20, 248, 40)) | {"ocr": 0.5}
    header = {row["field"]: row["value"] for row in truth if row["line_item"] is None}
    assert header == {"order": "PO-1000", "total": page["words"][-1]["text"], "kind": "receipt"}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    shift(write(folder / "in.parquet", receipts(3)), folder / "out", *TEXT_AND_BOXES)
    return folder / "out"


def boxes_as(form):
    return lambda pages: pa.Table.from_pylist(
        [
            page | {"words": [word | {"box": form(word["box"])} for word in page["words"]]}
            for page in pages
        ]
    )


@pytest.mark.parametrize(
    "layout",
    [
        lambda pages: pa.Table.from_pylist(as_word_rows(pages)),
        lambda pages: (
            pl.DataFrame(as_word_rows(pages))
            .cast({"field": pl.Categorical, "line_item": float})
            .to_arrow()
        ),
        lambda pages: pl.from_arrow(pa.Table.from_pylist(pages)).to_arrow(),
        boxes_as(lambda box: dict(zip(("x0", "y0", "x1", "y1"), box, strict=True))),
        boxes_as(lambda box: [corner / 1 for corner in box]),
    ],
    ids=["word rows", "categories and float rows", "large types", "box structs", "float boxes"],
)
def test_any_layout_gives_the_same_copies_in_that_layout(tmp_path, plain, layout):
    shift(write(tmp_path / "in.parquet", layout(receipts(3))), tmp_path / "out", *TEXT_AND_BOXES)
    assert read(tmp_path / "out/ground_truth") == read(plain / "ground_truth")
    assert read(tmp_path / "out/pages") == layout(read(plain / "pages")).to_pylist()


@pytest.mark.parametrize("words", [[], None, [word(None, (0, 0, 0, 0))]])
def test_a_blank_document_is_still_a_document(tmp_path, words):
    schema = pa.Table.from_pylist([receipt(0)]).schema
    blank = pa.Table.from_pylist([{"document_id": "a", "words": words}], schema)
    shift(
        write(tmp_path / "in.parquet", blank),
        tmp_path / "out",
        "--copies",
        1,
        "--shift",
        ALL_PLAIN.format(1),
    )
    assert [row["field"] for row in read(tmp_path / "out/ground_truth")] == [None] * 7


def test_a_kind_at_several_strengths_is_named_with_each(tmp_path):
    record = shift(
        write(tmp_path / "in.parquet", receipts(1)),
        tmp_path / "out",
        "--shift",
        "merge:0.5,merge:2,digits:1",
    )
    assert [row["shift"] for row in record["shifts"]] == ["merge-0.5", "merge-2", "digits"]


def with_box(box):
    return [receipt(0) | {"words": [*receipt(0)["words"], word("x", ()) | {"box": box}]}]


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        ([{"document_id": "a", "tokens": ["x"]}], (), "lack text, field, x0"),
        ([{"document_id": "a", "words": ["x"]}], (), "not a list of structs"),
        ([receipt(0), receipt(1) | {"document_id": None}], (), "`document_id` is empty"),
        ([receipt(0) | {"document_id": "a~shift~merge~1"}], (), "itself a copy"),
        ([receipt(0) | {"shift": "night"}], (), "column `shift`"),
        ([receipt(0), receipt(0)], (), "'r0': a page stands twice"),
        (with_box([50, 50, 10, 10]), (), "'r0': a word's box"),
        (with_box([1, 2, 3]), (), "'r0': a word's box"),
        (with_box(None), (), "'r0': a word's box"),
        (receipts(1), ("--shift", "blur"), "no shift 'blur'"),
        (receipts(1), ("--shift", "digits:25"), "from 0 to 1"),
        (receipts(1), ("--shift", "digits:nan"), "from 0 to 1"),
        (receipts(1), ("--shift", "move"), "needs --predictions"),
        (receipts(1), ("--predictions", "."), "holds no shuffled copies"),
        (receipts(1), ("--shift", "background"), "needs --backgrounds"),
        (receipts(1), ("--backgrounds", "."), "needs images"),
        (receipts(1), ("--masked-lm", "some/model"), "Add --shift masked-lm"),
        (receipts(1), ("--class-field", "kind"), "no column 'kind'"),
        (receipts(1), ("--sede", "1"), "Did you mean --seed?"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(tmp_path, rows, flags, message):
    assert message in refusal(write(tmp_path / "in.parquet", rows), tmp_path / "out", *flags)
    assert not list((tmp_path / "out").rglob("*"))


def test_a_file_that_is_not_parquet_is_named(tmp_path):
    (tmp_path / "pages.parquet").write_text("document_id,text\n")
    assert "pages.parquet" in refusal(tmp_path / "pages.parquet", tmp_path / "out", exit_code=1)


@pytest.mark.parametrize(
    ("flag", "extra"),
    [
        ("--images=render", "images"),
        ("--shift=embedding", "embeddings"),
        ("--shift=masked-lm", "masked-lm"),
    ],
)
def test_a_missing_extra_says_how_to_install_it(tmp_path, monkeypatch, flag, extra):
    find, absent = importlib.util.find_spec, ("PIL", "tokenizers", "torch")
    monkeypatch.setattr(
        importlib.util,
        "find_spec",
        lambda name, *more: None if name in absent else find(name, *more),
    )
    pages = write(tmp_path / "in.parquet", receipts(1))
    assert f"pip install '.[{extra}]'" in refusal(pages, tmp_path / "out", flag)
