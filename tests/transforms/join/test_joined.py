from datetime import timedelta

import pytest

from docscore.transforms.core import limits
from docscore.transforms.core.days import Days
from docscore.transforms.score.tables import document_rows
from docscore.transforms.settings.models import Settings
from tests.builders import DAY, scored

NEXT = DAY + timedelta(1)


def document(name, **columns):
    return {"document_id": name, "header": {"a": "1"}, **columns}


def units(truth, predicted, columns=("document_id", "model_version", "status"), **options):
    result = scored(truth, predicted, **options)
    rows = document_rows(result, options.get("settings", Settings()))
    return [tuple(row.values()) for row in rows.select(columns).to_pylist()]


def test_the_three_statuses():
    truth = [document("both"), document("crash", day=DAY), document("undated")]
    assert units(truth, [document("both"), document("new")], ("document_id", "status", "q")) == [
        ("both", "scored", 1),
        ("crash", "no_prediction", 0),
        ("new", "unlabeled", None),
    ]


def test_a_label_serves_every_model_and_day():
    predicted = [document("d", model_version="b"), document("d", model_version="a", day=NEXT)]
    result = scored([document("d")], predicted)
    assert result.keys["day"].to_pylist() == [DAY, NEXT]
    assert result.units["q"].tolist() == [1, 1]


def test_a_shadow_does_not_hide_a_crash():
    assert units([document("d", day=DAY)], [document("d", shadow=True)]) == [
        ("d", "default", "scored"),
        ("d", "(none)", "no_prediction"),
    ]


def test_labels_of_other_days_are_not_charged():
    truth = [document("old", day=DAY), document("due", day=NEXT)]
    assert units(truth, [], days=Days(NEXT, NEXT)) == [("due", "(none)", "no_prediction")]


def test_slices_come_from_the_prediction_first():
    truth = [document(name, customer="label") for name in "ab"]
    predicted = [document("a", customer='"own"'), document("b"), document("c")]
    assert units(truth, predicted, ["slices"], settings=Settings(slices=["customer"])) == [
        ('{"customer": "\\"own\\""}',),
        ('{"customer": "label"}',),
        ('{"customer": "(none)"}',),
    ]


def test_the_audit_rate_weighs_labels_that_the_live_model_let_through():
    truth = [document("auto"), document("given", sample_weight=3), document("reviewed")]
    predicted = [
        document("auto", auto_processed=True),
        document("auto", shadow=True),
        document("given", auto_processed=True),
        document("reviewed", auto_processed=False),
        document("reviewed", auto_processed=True, shadow=True),
    ]
    settings = Settings(automation={"audit_rate": 0.02})
    weights = units(truth, predicted, ["sample_weight"], settings=settings)
    assert weights == [(50,), (50,), (3,), (1,), (1,)]


def test_each_bad_document_is_one_reject_and_nothing_else():
    truth = [document("bad label", reason="weight", file=1), document("bad guess", day=DAY)]
    truth += [document("unasked", reason="weight"), document("undatable", day=DAY)]
    predicted = [document("bad label"), document("bad guess", reason="confidence", file=2)]
    predicted += [document(None, reason="no id"), document("undatable", day=None, reason="date")]
    result = scored(truth, predicted)
    assert len(result.units) == 0
    rows = result.rejects.select(["document_id", "side", "file", "reason", "day"]).to_pylist()
    assert {tuple(row.values()) for row in rows} == {
        ("bad label", "ground_truth", "file-1", "weight", DAY),
        ("bad guess", "predictions", "file-2", "confidence", DAY),
        (None, "predictions", "file-0", "no id", DAY),
        ("undatable", "predictions", "file-0", "date", None),
    }


def test_the_tally_counts_labels_dated_unlike_their_predictions():
    truth = [document("a", day=DAY), document("b", day=NEXT), document("c"), document("d")]
    tally = scored(truth, [document(name) for name in "abce"]).tally
    assert (tally.labels, tally.predictions, tally.matched_labels) == (4, 4, 3)
    assert (tally.dated_matches, tally.misdated_matches) == (2, 1)


def rows(count, **fields):
    return {"line_items": [fields] * count}


@pytest.mark.parametrize(
    ("true", "predicted", "side", "words"),
    [
        (rows(limits.MAX_LINE_ITEMS + 1, a="1"), {}, "ground_truth", "5,000 line items"),
        ({}, {"header": {"a": ["1"] * 100_001}}, "predictions", "100,000 values"),
        (
            {"header": {"a": ["1"] * 5001}},
            {"header": {"a": ["1"] * 5000}},
            "predictions",
            "25,000,",
        ),
        (rows(2042, **{name: ["1", "2"] for name in "abc"}),) * 2 + ("predictions", "repeated"),
        (rows(4, description="x" * 80_000),) * 2 + ("predictions", "characters to compare"),
    ],
    ids=["line items", "values", "pairs", "repeats", "characters"],
)
def test_a_document_past_a_limit_is_rejected(true, predicted, side, words):
    result = scored([true, document("1")], [predicted, document("1")])
    (reject,) = result.rejects.to_pylist()
    assert (reject["document_id"], reject["side"]) == ("0", side)
    assert words in reject["reason"]
    assert result.units["q"].tolist() == [1]


def test_a_document_at_the_limits_is_scored():
    true = rows(limits.MAX_LINE_ITEMS, **{f"f{n}": "1" for n in range(20)})
    assert scored([true], [{"line_items": true["line_items"][:1]}]).units["q"][0] == 1 / 5000
