"""Small days through the real scorer, and simulated ones, for the monitor's tests."""

import functools
from datetime import timedelta

from docscore.transforms.aggregate.collect import sum_up
from docscore.transforms.settings.models import Settings
from tests.builders import DAY, scored
from tests.transforms.monitor.pool import SETTINGS
from tests.transforms.monitor.world import Store, World

POOL = 300


def day(number):
    return DAY + timedelta(number)


def settings_with(**monitor):
    return Settings(slices=SETTINGS.slices, monitor=monitor)


def world(seed=1, documents=20_000):
    return World(seed, documents, pool_size=POOL)


@functools.cache
def healthy_days():
    """Four weeks of `world()`."""
    source = world()
    return {number: source.day(number).sums() for number in range(28)}


def healthy_store(settings=SETTINGS):
    store = Store(settings)
    store.add_history(healthy_days())
    return store


def sums_of(truth, predicted, settings=SETTINGS):
    return sum_up(scored(truth, predicted, settings), settings)[DAY]


def repeating_store(sums, days=14, settings=SETTINGS):
    store = Store(settings)
    store.add_history(dict.fromkeys(range(days), sums))
    return store


def drift_row(result, signal, field=None, slice_value="all", **keys):
    wanted = {"signal": signal, "field": field, "slice_value": slice_value} | keys
    (row,) = (row for row in result.drift.to_pylist() if wanted.items() <= row.items())
    return row


def named(alerts):
    return [(row["slice_value"], row["signal"], row["field"]) for row in alerts.to_pylist()]
