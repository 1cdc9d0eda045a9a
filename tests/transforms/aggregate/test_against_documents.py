"""Every summary table against plain sums over the documents and their values."""

from collections import Counter

import numpy as np
import pytest

from docscore.transforms.core import segments
from docscore.transforms.score.scored import CORRECT, OUTCOMES, UNCHECKED
from docscore.transforms.score.tables import document_rows
from docscore.transforms.settings.models import Settings
from tests.builders import scored
from tests.transforms.aggregate.summaries import mixed_documents, one, pick, tables_of, where

SETTINGS = {
    "slices": ["customer", ["customer", "language"]],
    "header": {"po": {"required": True}, "buyer": {"critical": False}},
}
GROUPS = [("all", "all"), ("customer", "(none)"), ("customer / language", "x / de")]


@pytest.fixture(scope="module")
def day():
    documents, settings = mixed_documents(400), Settings(**SETTINGS)
    result = scored(*documents, settings)
    rows = document_rows(result, settings).to_pylist()
    for row, keys, unit in zip(rows, result.keys.to_pylist(), result.units, strict=True):
        customer, language = keys["slice:customer"], keys["slice:language"]
        row["in"] = {"all", customer, f"{customer} / {language}"}
        row["w"], row["values"], row["errors"] = row["sample_weight"] or 0, [], []
        row["blocker"] = result.fields[unit["blocker"]].name if unit["blocker"] >= 0 else None
    owners = segments.owners(np.diff(result.predicted.first))
    for unit, cell, outcome in zip(owners, result.predicted.cells, result.outcomes, strict=True):
        confidence = cell["confidence"] / 1e6 if cell["confidence"] >= 0 else -1
        rows[unit]["values"].append((result.fields[cell["field"]].name, confidence, outcome))
    for error in result.errors:
        name = result.fields[error["field"]].name
        rows[error["unit"]]["errors"].append((name, OUTCOMES[error["outcome"]], error["anls"]))
    return rows, tables_of(*documents, **SETTINGS)


@pytest.fixture(params=GROUPS, ids=str)
def group(day, request):
    name, value = request.param
    keys = {"model_version": "v2", "slice_name": name, "slice_value": value}
    tables = {t: where(rows, **keys) for t, rows in day[1].items() if "slice_name" in rows[0]}
    return [row for row in day[0] if row["shadow"] and value in row["in"]], tables


def mean(documents, name):
    pairs = [(d[name], d["w"]) for d in documents if d[name] is not None]
    return np.average([x for x, _ in pairs], weights=[w for _, w in pairs]) if pairs else None


def ece(values):
    gaps = Counter()
    for confidence, right, weight in values:
        gaps[min(int(confidence * 10 + 1e-9), 9)] += weight * (confidence - right)
    return sum(map(abs, gaps.values())) / sum(weight for *_, weight in values)


def checked(documents, field=None):
    return [
        (confidence, outcome == CORRECT, d["w"])
        for d in documents
        for name, confidence, outcome in d["values"]
        if outcome != UNCHECKED and field in (None, name)
    ]


def test_quality(group):
    documents, tables = group
    (row,) = tables["quality"]
    weights = np.array([d["w"] for d in documents])
    expected = {
        **{name: mean(documents, name) for name in ("q", "q_header", "q_line_items")},
        "documents": len(documents),
        "labeled": np.count_nonzero(weights),
        "effective_labels": weights.sum() ** 2 / (weights**2).sum(),
        "perfect_rate": mean(documents, "perfect"),
        "automation_rate": len(where(documents, automated=True)) / len(documents),
        "silent_error_rate": 1 - mean(where(documents, automated=True), "perfect"),
        "actual_automation_rate": len(where(documents, auto_processed=True)) / len(documents),
        "actual_silent_error_rate": 1 - mean(where(documents, auto_processed=True), "perfect"),
        "ece": ece([value for value in checked(documents) if value[0] >= 0]),
        "anls_numerator": sum(d["w"] * (d["anls_sum"] or 0) for d in documents),
        "q_nn": sum((d["w"] * (d["q"] or 0)) ** 2 for d in documents),
    }
    assert {name: row[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("field", ["po", "unit"])
def test_fields(group, field):
    documents, tables = group
    values, expected = checked(documents, field), Counter()
    for confidence, right, weight in values:
        sure = "confident" if confidence >= 0.8 else "doubtful"
        expected[f"{sure}_{'correct' if right else 'errors'}"] += weight
    for d in documents:
        outcomes = [outcome for name, _, outcome in d["values"] if name == field]
        errors = [error[1:] for error in d["errors"] if error[0] == field]
        counts = Counter(outcome for outcome, _ in errors) | Counter(
            correct=outcomes.count(CORRECT)
        )
        expected.update({name: d["w"] * count for name, count in counts.items()})
        true = counts.total() - counts["spurious"]
        above, below = d["w"] * 2 * counts["correct"], d["w"] * (true + len(outcomes))
        expected.update(
            predicted=len(outcomes),
            predicted_documents=int(bool(outcomes)),
            automated_documents=int(bool(outcomes) and d["automated"]),
            blocked_documents=int(d["blocker"] == field),
            labeled_values=true,
            labeled_documents=int(true > 0),
            anls_numerator=d["w"] * (counts["correct"] + sum(anls for _, anls in errors)),
            f1_nn=above**2,
            f1_nd=above * below,
            f1_dd=below**2,
        )
    expected["ece"] = ece([value for value in values if value[0] >= 0])
    row = one(tables["fields"], field=field)
    assert {name: row[name] for name in expected} == pytest.approx(dict(expected))


def test_automation(group):
    documents, tables = group
    thresholds = [n / 100 for n in range(100)] + [n / 1000 for n in range(991, 1001)]
    assert [row["threshold"] for row in tables["automation"]] == thresholds
    critical = [c for d in documents for name, c, _ in d["values"] if name != "buyer"]
    for row in tables["automation"]:
        passing = [
            d
            for d in where(documents, complete=True)
            if d["min_confidence"] is not None and d["min_confidence"] >= row["threshold"]
        ]
        perfect, doubtful = mean(passing, "perfect"), sum(c < row["threshold"] for c in critical)
        expected = (len(passing), None if perfect is None else 1 - perfect, doubtful)
        assert pick(row, "automated silent_error_rate values_to_review") == pytest.approx(expected)
    names = "automation_rate silent_error_rate_high safe_automation_rate"
    at_threshold = one(tables["automation"], threshold=0.8)
    assert pick(at_threshold, names) == pytest.approx(pick(tables["quality"][0], names))


def test_confusion_adds_up_to_each_fields_counts(day):
    tables = day[1]
    assert where(tables["confusion"], predicted_field="note", true_field="po")
    for row in where(tables["fields"], slice_name="all"):
        cells = where(
            tables["confusion"], model_version=row["model_version"], section=row["section"]
        )
        for side, unmatched in (("predicted_field", "spurious"), ("true_field", "missing")):
            found = sum(cell["count"] for cell in where(cells, **{side: row["field"]}))
            assert found == pytest.approx(row["correct"] + row["wrong"] + row[unmatched])
