from datetime import timedelta

import pytest

from docscore.transforms.aggregate.merge import merge
from docscore.transforms.aggregate.tables import day_tables, fill_quality, headline
from docscore.transforms.aggregate.threshold import trailing_thresholds
from docscore.transforms.settings.models import Settings
from tests.builders import DAY
from tests.transforms.aggregate.summaries import header, one, pick, sums_of, where


def day(*kinds, settings=None):
    """Each kind of document is (count, confidence, flawed ones, weight or None if unlabelled)."""
    truth, predicted = [], []
    for count, confidence, flawed, weight in kinds:
        for n in range(count):
            keys = {"document_id": str(len(predicted))}
            predicted.append(keys | header(a=("x" if n < flawed else "1", confidence)))
            if weight:
                truth.append(keys | header(a="1") | {"sample_weight": weight})
    return sums_of(truth, predicted, settings)


def recommended(*kinds):
    return headline(day(*kinds), Settings())["recommended_threshold"]


def test_the_lowest_threshold_that_keeps_the_errors_out():
    tables = day_tables(day((400, 0.95, 0, 1), (100, 0.6, 50, 1)), Settings())
    (row,) = tables["quality"].to_pylist()
    assert pick(row, "recommended_threshold recommended_automation_rate") == (0.61, 0.8)
    passing = where(tables["automation"].to_pylist(), meets_target=True)
    assert [row["threshold"] for row in passing] == [n / 100 for n in range(61, 96)]


@pytest.mark.parametrize("weight", [1, 50])
def test_flawless_labels_must_still_be_enough(weight):
    assert recommended((320, 0.9, 0, weight)) is None
    assert recommended((321, 0.9, 0, weight)) == 0  # 0.99 ** 321 is just under 4%


def test_an_early_error_does_not_end_the_search():
    assert recommended((450, 0.999, 2, 1), (2000, 0.9, 0, 1), (200, 0.5, 100, 1)) == 0.51


def test_nothing_is_recommended_where_no_label_reaches():
    assert recommended((400, 0.95, 0, 1), (100, 0.6, 0, None)) == 0.61
    assert recommended((400, 0.6, 0, 1), (100, 0.95, 0, None)) is None
    # Too few to make the labels unrepresentative, but enough to break the target.
    sums = day((2000, 0.95, 0, 1), (15, 0.6, 0, None))
    row = headline(sums, Settings())
    assert pick(row, "labels_representative recommended_threshold") == (True, 0.61)


def test_labels_that_lean_in_routing_alone_are_noticed():
    predicted = [header(a="1") | {"auto_processed": n >= 50} for n in range(100)]
    assert not headline(sums_of([header(a="1")] * 50, predicted), Settings())[
        "labels_representative"
    ]
    mixed = predicted[::2] + predicted[1::2]
    assert headline(sums_of([header(a="1")] * 50, mixed), Settings())["labels_representative"]


def test_the_running_window_equals_merging_its_days():
    settings = Settings(automation={"window_days": 5})
    stored = {
        DAY + timedelta(n): day(
            (120, 0.9, 0, 1.1), (10, 0.4 + n / 50, 10, 1e3 / 7 if n == 1 else 1.1)
        )
        for n in (0, 1, 2, 3, 5, 6, 7, 8, 9, 20)
    }
    loaded = []

    def load(wanted):
        loaded.append(wanted)
        return stored.get(wanted)

    found = {d: table.to_pylist()[0] for d, table in trailing_thresholds(stored, load, settings)}
    for today, row in found.items():
        window = merge(sums for d, sums in stored.items() if 0 <= (today - d).days < 5)
        expected = pick(headline(window, settings), "recommended_threshold labeled")
        assert pick(row, "window_recommended_threshold window_labeled") == expected
    thresholds = [row["window_recommended_threshold"] for row in found.values()]
    assert (thresholds[0], thresholds[-2], thresholds[-1]) == (None, 0.59, None)
    assert max(map(loaded.count, loaded)) == 2


def test_the_window_fills_quality():
    sums, settings = day((200, 0.9, 0, 1)), Settings()
    stored = {DAY: sums, DAY - timedelta(27): sums, DAY - timedelta(28): sums}
    ((_, window),) = trailing_thresholds([DAY], stored.get, settings)
    quality = day_tables(sums, settings)["quality"]
    filled = fill_quality(quality, window)
    assert filled.schema == quality.schema
    names = (
        "recommended_threshold window_recommended_threshold window_automation_rate window_labeled"
    )
    assert pick(one(filled.to_pylist()), names) == (None, 0, 1, 400)
    assert fill_quality(filled, window.slice(0, 0)) == quality


@pytest.mark.parametrize(("labels", "shown"), [(400, False), (700, True)])
def test_errors_that_reviewers_miss_tighten_the_test_and_change_no_sum(labels, shown):
    sums, settings = day((labels, 0.9, 0, 1)), Settings(automation={"reviewer_miss_rate": 0.5})
    assert settings.hash == Settings().hash
    assert headline(sums, Settings())["recommended_threshold"] is not None
    ((_, window),) = trailing_thresholds([DAY], {DAY: sums}.get, settings)
    found = headline(sums, settings) | one(window.to_pylist())
    names = "recommended_threshold window_recommended_threshold"
    assert pick(found, names) == ((0, 0) if shown else (None, None))
