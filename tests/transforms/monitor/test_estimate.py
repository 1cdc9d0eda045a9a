import pytest

from docscore.transforms.settings.models import Settings
from tests.transforms.monitor.helpers import repeating_store, sums_of

SETTINGS = Settings(slices=("customer",))


def documents(*groups):
    """Labels and predictions, from (count, confidence, share that is wrong, other columns)."""
    truth, predicted = [], []
    for count, confidence, wrong, about in groups:
        for number in range(count):
            truth.append({"header": {"total": "1"}})
            text = "2" if number < wrong * count else "1"
            predicted.append({"header": {"total": (text, confidence)}} | about)
    return truth, predicted


def estimates(past, today):
    store = repeating_store(sums_of(*past), 7)
    (result,) = store.run({7: sums_of([], today[1])})
    return {row["slice_value"]: row for row in result.estimates.to_pylist()}


def test_what_a_confidence_is_worth_is_learnt_from_labels():
    past = documents((100, 0.99, 0.1, {}), (100, 0.5, 0.8, {}))
    whole = estimates(past, documents((300, 0.99, 0, {}), (100, 0.5, 0, {})))["all"]
    for name, value in (("q", 0.725), ("precision", 0.725), ("silent_error_rate", 0.1)):
        assert whole[f"estimated_{name}"] == pytest.approx(value)
        assert value - 0.1 < whole[f"estimated_{name}_low"] < value
        assert value < whole[f"estimated_{name}_high"] < value + 0.1


def test_slices_that_confidence_cannot_tell_apart_get_estimates_of_their_own():
    easy, hard = {"customer": "easy"}, {"customer": "hard"}
    past = documents((100, 0.9, 0, easy), (100, 0.9, 0.4, hard))
    rows = estimates(past, documents((20, 0.9, 0, easy), (180, 0.9, 0, hard)))
    found = [rows[name]["estimated_q"] for name in ("easy", "hard", "all")]
    assert found == pytest.approx([1, 0.6, 0.64], abs=0.001)


def test_weights_count():
    truth, predicted = documents((50, 0.9, 1, {}), (50, 0.9, 0, {}))
    truth[50:] = [label | {"sample_weight": 9.0} for label in truth[50:]]
    assert estimates((truth, predicted), (truth, predicted))["all"]["estimated_q"] == (
        pytest.approx(0.9)
    )


def test_nothing_is_estimated_for_confidences_that_no_label_covers():
    truth, predicted = documents((100, 0.5, 0.5, {}), (100, 0.99, 0, {}))
    whole = estimates((truth[:100], predicted), (truth, predicted))["all"]
    assert [value for name, value in whole.items() if "estimated" in name] == [None] * 9


def test_a_new_version_does_not_borrow_the_meaning_of_the_old_one_s_confidences():
    past, today = (documents((100, 0.9, 0.1, {"model_version": v})) for v in ("v1", "v2"))
    assert estimates(past, today)["all"]["estimated_q"] is None
