"""The benchmark's simulations at a small size, and their generator against the real scorer."""

import numpy as np
import pytest

from docscore.transforms.aggregate.merge import merge
from docscore.transforms.stats.group_by import numbers
from tests.transforms.monitor import simulations as monitoring
from tests.transforms.monitor.helpers import POOL, sums_of
from tests.transforms.monitor.pool import KINDS
from tests.transforms.monitor.world import CUSTOMERS, DAY_DEVIATION, Fault, World

pytestmark = pytest.mark.slow


def test_drawn_sums_equal_those_of_the_same_documents_scored_one_by_one():
    world = World(3, 400, failing=0.02, pool_size=POOL)
    day = world.first_night(world.day(0, Fault("cyrillic", 0.2)))
    truth, predicted = [], []
    for name, counts in day.documents.items():
        for customer, order in zip(*np.nonzero(counts), strict=True):
            for copy in range(counts[customer, order]):
                about = {"document_id": str(len(predicted)), "customer": CUSTOMERS[customer]}
                predicted.append(
                    world.pool[name].predictions[order] | about | {"model_version": "v1"}
                )
                if copy < day.labeled[name][customer, order]:
                    truth.append(world.pool.truth[order] | about)
    assert 100 < len(truth) < len(predicted)
    drawn, real = merge([day.sums()]), merge([sums_of(truth, predicted)])
    for kind in KINDS:
        assert drawn[kind].select(kind.key_names).to_pylist() == (
            real[kind].select(kind.key_names).to_pylist()
        )
        for name in kind.measure_names:
            assert numbers(drawn[kind], name) == pytest.approx(numbers(real[kind], name)), name


def test_the_generator_has_the_stated_deviations():
    world = World(4, 1_000_000)
    days = [world.day(7 * week) for week in range(60)]
    means = [day.mean(lambda units: units["q"]) for day in days]
    deviation = np.sqrt(days[0].mean(lambda units: units["q"] ** 2) - means[0] ** 2)
    assert 0.038 < deviation < 0.046
    assert np.std(means) == pytest.approx(DAY_DEVIATION, rel=0.25)


@pytest.mark.parametrize(("documents", "failing"), [(1_000, 0.02), (1_000_000, 0)])
def test_quiet_nights_have_no_alert(documents, failing):
    assert monitoring.quiet_nights(5, documents, 15, failing, POOL) == 0


def test_each_incident_gives_one_alert_on_its_first_day_that_names_slice_and_field():
    caught = monitoring.first_day_catches(6, 3, pool_size=POOL)
    assert list(caught.values()) == [3] * 6


def test_slow_decay_is_caught_once():
    sunk, alerts = monitoring.slow_decay(7, per_day=0.0004, days=45, pool_size=POOL)
    assert sunk <= 0.015
    assert alerts == 1


def test_the_estimate_follows_a_shift_among_slices():
    moves, errors, covered = monitoring.estimate_errors(8, 7, POOL).T
    assert moves.min() >= 0.02
    assert errors.mean() <= 0.005
    assert covered.sum() >= 6
