"""JSON that is broken, wrapped, uneven or too large."""

import gc
import gzip
import json
from datetime import date

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docscore.transforms.core.days import Days
from docscore.transforms.core.errors import DocscoreError
from docscore.transforms.read.inference import from_python, unify, widen
from docscore.transforms.read.sources import json_files, json_lines, text
from docscore.transforms.read.sources.json_lines import parse_lines
from tests.transforms.publish.nights import Nights, day
from tests.transforms.read.sources.saving import Run, as_json, as_lines, orders, save, with_errors

LABELS = {"a.csv": "document_id,po,total\n" + "".join(f"{n},A,5\n" for n in ("1", "12", "123"))}
RIGHT, NOTHING = (2, 0, 0, 0), (0, 0, 2, 0)
EMPTY = "so it counts as an empty prediction"


def line(id, **more):
    return as_json({"document_id": id, "model_version": "v1", "po": "A", "total": 5} | more)


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        (line(123)[:-1].encode(), "cut short"),
        (line(123)[:-14].encode(), "cut short"),
        (line(123).replace('"A"', "'A'").encode(), "not valid JSON"),
        (line(123).replace("}", ",}").encode(), "not valid JSON"),
        (line(123).encode().replace(b"A", b"\xfc"), "not UTF-8"),
    ],
)
@pytest.mark.parametrize("position", [0, 1, 2])
def test_a_broken_line_is_a_reject_and_a_failure_of_its_model(tmp_path, broken, cause, position):
    lines = [line(1).encode(), line(12).encode()]
    lines.insert(position, broken)
    run = Run(tmp_path, LABELS, {"a.jsonl": b"\n".join(lines)})
    assert run.outcomes == {"1": RIGHT, "12": RIGHT, "123": NOTHING}
    assert {row["model_version"] for row in run.documents} == {"v1"}
    [(id, reason)] = run.reasons
    assert id == "123" and cause in reason and reason.endswith(EMPTY)


@pytest.mark.parametrize("broken", ['{"document_id": 12', "null", "[1]", '"sorry"', "I cannot"])
def test_a_line_without_a_whole_id_hurts_no_other_document(tmp_path, broken):
    run = Run(tmp_path, LABELS, {"a.jsonl": "\n".join([line(1), broken, line(12)])})
    assert run.outcomes == {"1": RIGHT, "12": RIGHT, "123": NOTHING}
    assert [id for id, _ in run.reasons] == [None]


@pytest.mark.parametrize("answer", ["", '{"po": "A", "tot', "Sorry.", '```json\n{"po": "A",', "7"])
def test_a_broken_file_is_a_failure_of_the_model_in_its_path(tmp_path, answer):
    files = {f"{m}/{n}.json": '{"po": "A", "total": 5}' for m in "ab" for n in (1, 12, 123)}
    path = {"path": "{model_version}/{document_id}.json"}
    run = Run(tmp_path, LABELS, files | {"b/12.json": answer}, predictions=path)
    wrong = [(row["model_version"], row["document_id"]) for row in run.documents if row["missing"]]
    assert (len(run.documents), wrong) == (6, [("b", "12")])
    assert [row["file"] for row in run.rejects] == [str(tmp_path / "predicted/b/12.json")]


def test_a_broken_label_is_not_scored(tmp_path):
    run = Run(
        tmp_path, {"a.jsonl": f"{line(1)}\n{line(12)[:-1]}"}, {"a.jsonl": f"{line(1)}\n{line(12)}"}
    )
    assert (run.outcomes, run.reasons) == ({"1": RIGHT}, [("12", "its JSON is cut short")])


def test_many_answers_that_are_cut_short_are_scored_and_do_not_stop_the_run(tmp_path):
    nights, documents = Nights(tmp_path), orders(40)
    save(nights.truth, {"a.jsonl": as_lines(documents)})
    save(
        nights.predicted,
        {
            "a.jsonl": "\n".join(
                as_json(o)[: -9 if n % 2 else None] for n, o in enumerate(documents)
            )
        },
    )
    assert "20 × its JSON is cut short" in " ".join(nights.run(f"--date={day(0)}").output.split())
    assert [row["perfect"] for row in nights.rows("documents")] == [True, False] * 20


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"a.json": f"[{line(1)},\n{line(12)},\n{line(123)[:-3]}"},
            r"a\.json: it is not valid JSON: .* line 3",
        ),
        (
            {"1.json": "{'po': 'A'}"},
            r"No document of the predictions can be read\. In .*1\.json, it is not valid",
        ),
        (
            {"a.jsonl.gz": gzip.compress(as_lines(orders(99)).encode())[:-99]},
            r"Cannot read .*a\.jsonl\.gz",
        ),
        ({"a.jsonl": line(1, po=json.loads("[" * 40 + "]" * 40))}, "nested more than 32 deep"),
        ({"a.jsonl": "[" * 100_000}, "recursion limit"),
        ({"a.jsonl": line(1, header={str(n): 1 for n in range(10_001)})}, "over 10,000 distinct"),
        ({"a.jsonl": '{"po": "A"}\n{"po": "B"}'}, "no `document_id` column"),
        ({"a.txt": line(1)}, "for another format set `format`"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(tmp_path, files, message):
    with pytest.raises(DocscoreError, match=message):
        Run(tmp_path, LABELS, files)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", b"[" + b" " * 20_000 + b"]", "a line or a JSON value of over"),
        ("a.json.gz", gzip.compress(b"[" + b" " * 20_000 + b"]"), "a line or a JSON value of over"),
        ("a.jsonl.gz", gzip.compress(b"{" + b"x" * 20_000), "a line or a JSON value of over"),
        ("a.jsonl.gz", gzip.compress(b"\n" * 1_000_000), "over 200 times its size"),
        (
            "a.csv.gz",
            gzip.compress(b"document_id\n" + b"\n" * 1_000_000),
            "over 200 times its size",
        ),
    ],
    ids=range(5),
)
def test_too_much_text_is_refused(tmp_path, monkeypatch, name, content, message):
    monkeypatch.setattr(text, "MAX_PARSED_BYTES", 10_000)
    monkeypatch.setattr(text, "BLOCK_BYTES", 5_000)
    with pytest.raises(DocscoreError, match=message):
        Run(tmp_path, LABELS, {name: content})


@pytest.mark.parametrize(
    ("root", "wrap"),
    [
        ("data", lambda fields: {"data": fields, "usage": {"total": 9}}),
        (
            "choices.0.content",
            lambda fields: {"choices": [{"content": f"```json\n{as_json(fields)}\n```"}]},
        ),
    ],
)
def test_root_finds_the_document_and_keeps_the_columns_around_it(tmp_path, root, wrap):
    rows = [{"document_id": n, "customer": "c"} | wrap({"po": "A", "total": 5}) for n in (1, 12)]
    files = {"a.txt": as_lines([*rows, {"document_id": 123, "error": "timeout"}])}
    run = Run(
        tmp_path, LABELS, files, slices=["customer"], predictions={"root": root, "format": "jsonl"}
    )
    assert run.outcomes == {"1": RIGHT, "12": RIGHT, "123": NOTHING}
    assert run.scored.keys["slice:customer"].to_pylist() == ["c", "c", "(none)"]


def test_keys_and_types_may_differ_from_one_document_to_the_next(tmp_path):
    big = 12345678901234567890
    truth = [
        {"document_id": 1, "total": 5, "iban": big, "tags": "a"},
        {"document_id": "12", "total": "1.125,50", "iban": 1.5, "tags": ["a", "b"]},
        {"document_id": 123.0, "total": float("nan"), "iban": big, "rare": {"x": True}},
    ]
    predicted = [
        {
            "document_id": "1",
            "total": {"value": "5", "confidence": 1},
            "iban": str(big),
            "tags": ["a"],
        },
        {"document_id": 12, "total": 1125.5, "iban": "1,5", "tags": "a"},
        {"document_id": 123, "iban": big + 1, "rare": {"x": "yes"}},
    ]
    run = Run(tmp_path, {"a.jsonl": as_lines(truth)}, {"a.jsonl": as_lines(predicted)})
    assert run.outcomes == {"1": (3, 0, 0, 0), "12": (3, 0, 1, 0), "123": (1, 1, 0, 0)}


@pytest.mark.parametrize("split_bytes", [997, 4_000, 30_001])
def test_a_large_file_is_cut_into_splits_and_a_key_on_its_last_line_counts(
    tmp_path, monkeypatch, split_bytes
):
    truth, predicted = orders(300), with_errors(orders(300))
    truth[-1] |= {"iban": "DE1", "note": "x"}
    predicted[-1] |= {"iban": "DE2"}
    predicted[150] |= {"total": str(predicted[150]["total"])}
    sides = [{"a.jsonl": "\ufeff" + as_lines(documents)} for documents in (truth, predicted)]
    whole = Run(tmp_path, *sides)
    monkeypatch.setattr(json_files, "SPLIT_BYTES", split_bytes)
    monkeypatch.setattr(json_lines, "_FEWEST_LINES", 8)
    run = Run(tmp_path, *sides)
    assert len(run.plan.label_tasks[0].parts[0].splits) > 1
    assert (run.documents, run.scored.tally.superseded_labels) == (whole.documents, 0)
    assert run.outcomes["299"][1] == 1
    assert {field.name: count for field, count in run.plan.unscored.items()} == {"note": 1}


def test_splits_of_other_days_are_not_read(tmp_path, monkeypatch):
    monkeypatch.setattr(json_files, "SPLIT_BYTES", 1_000)
    lines = [line(n, processed_at=f"2026-03-{1 + n // 20:02}T09:00:00") for n in range(200)]
    run = Run(tmp_path, LABELS, {"a.jsonl": "\n".join(lines)}, Days(*[date(2026, 3, 7)] * 2))
    assert sorted(map(int, run.outcomes)) == [*range(120, 140)]
    assert sum(split.rows for split in run.plan.prediction_tasks[0].parts[0].splits) < 45


SCALARS = (
    st.none()
    | st.booleans()
    | st.integers(-(2**70), 2**70)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text("a1é", max_size=2)
)
VALUES = st.recursive(
    SCALARS,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "b", "value"]), inner)
    ),
    max_leaves=6,
)


def leaves(value, path=()):
    """The scalars with their paths, whichever wrappers the column's type gives them."""
    if isinstance(value, list):
        return [leaf for item in value for leaf in leaves(item, path)]
    if isinstance(value, dict):
        steps = {key: () if key == "value" or key[0] == "\0" else (key,) for key in value}
        return [leaf for key in sorted(value) for leaf in leaves(value[key], path + steps[key])]
    is_large = type(value) is int and abs(value) >= 2**53
    return [] if value is None else [(path, type(value) is bool, str(value) if is_large else value)]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(VALUES, min_size=1, max_size=4))
def test_no_value_changes_whichever_parser_and_type_it_passes_through(values):
    rows = [{"x": value} for value in values]
    kind = pa.null()
    for row in rows:
        kind = unify(kind, from_python([row]).type)

    def one_by_one(lines):
        yield from_python([*map(json.loads, lines)])

    for some in (rows, *([row] for row in rows)):
        [parsed] = json_lines.parse_lines(as_lines(some).encode(), lambda: kind, one_by_one)
        widened = widen(parsed, kind)
        widened.validate(full=True)
        assert [*map(leaves, widened.to_pylist())] == [*map(leaves, some)]


def test_parsing_leaves_no_cycle_that_holds_a_block():
    kind = pa.struct([("a", pa.int64())])
    gc.collect()
    assert sum(map(len, parse_lines(b'{"a": 1}\n' * 9, lambda: kind, iter))) == 9
    assert gc.collect() == 0


@pytest.mark.parametrize("wrap", [lambda cell: cell, lambda cell: [cell | {"name": "bolt"}]])
def test_a_count_of_boxes_is_a_value_and_a_list_of_them_a_position(tmp_path, wrap):
    def wrong(folder, *boxes):
        sides = ({"1.json": json.dumps({"goods": wrap({"value": 5, "boxes": n})})} for n in boxes)
        return Run(tmp_path / folder, *sides).documents[0]["wrong"]

    assert (wrong("count", 2, 3), wrong("list", [1, 2], [3, 4])) == (1, 0)
