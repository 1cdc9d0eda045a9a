"""Variances by cluster, against ones worked out from the documents."""

import functools
import random
from collections import Counter, defaultdict

import numpy as np
import pytest

from docscore.transforms.aggregate.clusters import CORRELATION
from docscore.transforms.aggregate.collect import sum_up
from docscore.transforms.aggregate.merge import merge_day
from docscore.transforms.aggregate.rates import field_f1
from docscore.transforms.aggregate.tables import day_tables
from docscore.transforms.schema import sums as kinds
from docscore.transforms.settings.models import Settings
from docscore.transforms.stats.ratio import Ratio
from docscore.transforms.store.sums import Sums
from tests.builders import scored
from tests.pipeline.views.sql.engines import connect, rows
from tests.transforms.aggregate.summaries import as_rows, one, where
from tests.transforms.publish.nights import Nights, assert_same_tables, label, prediction

SETTINGS = Settings(cluster_by="supplier", slices=["customer", "language"])


@functools.cache
def documents():
    """Suppliers of unequal size, of which every third is often misread or doubted."""
    rng, truth, predicted = random.Random(0), [], []
    for number in range(400):
        supplier = int(25 * rng.random() ** 2)
        keys = {"document_id": f"d{number}", "supplier": f"s{supplier}"}
        keys |= {"customer": rng.choice("xy"), "language": rng.choice(["de", "en"])}
        chance = 0.6 if supplier % 3 == 0 else 0.02
        read = {
            name: ("2" if rng.random() < chance else "1", 0.5 if rng.random() < chance / 3 else 0.9)
            for name in ("po", "total")
        }
        predicted.append(keys | {"header": read, "auto_processed": rng.random() < 0.7})
        if rng.random() < 0.8:
            weight = {"sample_weight": rng.choice([1, 2.5])}
            truth.append(keys | weight | {"header": {"po": "1", "total": "1"}})
    return truth, predicted


def day_sums(truth, predicted, settings=SETTINGS, buckets=1):
    def part(rows, bucket):
        return [row for row in rows if int(row["document_id"][1:]) % buckets == bucket]

    parts = (scored(part(truth, n), part(predicted, n), settings) for n in range(buckets))
    blocks = (sums.to_ipc() for one in parts for sums in sum_up(one, settings).values())
    return merge_day(map(Sums.from_ipc, blocks))


def sandwich(numerator, denominator, clusters):
    """The variance of a ratio, with residuals added up within each cluster."""
    rate, residuals = sum(numerator) / sum(denominator), defaultdict(float)
    for n, d, cluster in zip(numerator, denominator, clusters, strict=True):
        residuals[cluster] += n - rate * d
    return sum(residual**2 for residual in residuals.values()) / sum(denominator) ** 2


def as_arrays(row):
    return {name: np.array(value) for name, value in row.items()}


@pytest.mark.parametrize("customer", ["all", "x"])
def test_variances_are_the_cluster_robust_ones(customer):
    truth, predicted = documents()
    sums = day_sums(truth, predicted)
    predicted = [row for row in predicted if customer in ("all", row["customer"])]
    result = scored(truth, predicted, SETTINGS)
    by_id = {row["document_id"]: row for row in predicted}
    predicted = [by_id[name] for name in result.keys["document_id"].to_pylist()]
    units, suppliers = result.units, [row["supplier"] for row in predicted]
    weight = units["sample_weight"]

    row = as_arrays(one(sums[kinds.DOCUMENT_SUMS].to_pylist(), slice_value=customer))
    for rate in kinds.CLUSTERED_RATES:
        terms = rate.terms(units).weighted(weight)[:2]
        assert Ratio.of(row, rate.name).variance == pytest.approx(sandwich(*terms, suppliers))
    automation = Ratio.of_counts(row["automated"], row["documents"])
    assert automation.variance + row["automated_excess"] / len(units) ** 2 == pytest.approx(
        sandwich(units["automated"], np.ones(len(units)), suppliers)
    )
    total = one(sums[kinds.FIELD_SUMS].to_pylist(), slice_value=customer, field="total")
    right = [row["header"]["total"][0] == "1" for row in predicted]
    assert field_f1(as_arrays(total)).variance == pytest.approx(
        sandwich(weight * right, weight, suppliers)
    )


def test_a_cluster_counts_for_fewer_independent_documents():
    truth, predicted = documents()
    sums, labeled = day_sums(truth, predicted), {row["document_id"] for row in truth}
    sizes, labels = (Counter(row["supplier"] for row in side) for side in (predicted, truth))
    errors = Counter(
        row["supplier"]
        for row in predicted
        if row["document_id"] in labeled and row["header"]["total"] == ("2", 0.9)
    )

    def worth(counts, sizes):
        return pytest.approx(sum(n / (1 + CORRELATION * (sizes[s] - 1)) for s, n in counts.items()))

    signals = one(sums[kinds.SIGNAL_SUMS].to_pylist(), slice_value="all")
    assert signals["independent_documents"] == worth(sizes, sizes)
    assert signals["independent_labels"] == worth(labels, labels)
    found = one(sums[kinds.CONFIDENT_ERROR_SUMS].to_pylist(), slice_value="all", field="total")
    assert found["independent_errors"] == worth(errors, labels)


def test_buckets_do_not_matter():
    whole, parts = (day_sums(*documents(), buckets=buckets) for buckets in (1, 5))
    assert_same_tables(*(as_rows(day_tables(sums, SETTINGS)) for sums in (whole, parts)))
    assert_same_tables(
        *({k.name: sums[k].to_pylist() for k in kinds.MONITORED_KINDS} for sums in (whole, parts))
    )


def tables(truth, predicted, **settings):
    chosen = Settings(**settings)
    return as_rows(day_tables(day_sums(truth, predicted, chosen), chosen))


def test_clusters_widen_intervals_and_move_no_rate():
    plain, wider = (tables(*documents(), cluster_by=name) for name in (None, "supplier"))
    for table, name, keys in (
        ("quality", "q", {}),
        ("quality", "safe_automation_rate", {}),
        ("fields", "f1", {"field": "po"}),
        ("automation", "silent_error_rate", {"threshold": 0.8}),
    ):
        before, after = (one(found[table], **keys) for found in (plain, wider))
        assert after[name] == before[name]
        assert after[f"{name}_low"] < before[f"{name}_low"]
        assert after[f"{name}_high"] > before[f"{name}_high"]


def test_documents_without_a_value_and_a_slice_of_one_cluster_keep_their_intervals():
    truth, predicted = ([row | {"supplier": None} for row in side[:20]] for side in documents())
    assert_same_tables(tables(truth, predicted, cluster_by="supplier"), tables(truth, predicted))
    plain, wider = (
        where(
            tables(*documents(), slices=["supplier"], cluster_by=name)["quality"], slice_value="s0"
        )
        for name in (None, "supplier")
    )
    assert_same_tables({"quality": wider}, {"quality": plain})


def test_a_day_may_have_no_labels_or_no_errors():
    truth, predicted = documents()
    assert tables([], predicted, cluster_by="supplier")["quality"][0]["q_low"] is None
    assert 0.9 < tables(truth, truth, cluster_by="supplier")["quality"][0]["f1_low"] < 1


def test_the_views_give_the_intervals_of_the_tables(tmp_path):
    truth = [label(n, sample_weight=1.0 + n % 7) for n in range(120)]
    predicted = [
        prediction(n, 0, "10.5" if n % 24 > 3 else "9", 0.9 if n % 12 else 0.5, supplier=n % 12)
        for n in range(150)
    ]
    nights = Nights(tmp_path).write(truth, predicted)
    nights.run(nights.config('cluster_by = "supplier"'))
    assert nights.rows("quality")[0]["automated_excess"] > 0
    database = connect(nights.output)
    for table, keys in (("quality", {}), ("fields", {"field": "total"})):
        viewed = one(rows(database, f"FROM {table}_daily"), **keys)
        stored = one(nights.rows(table), **keys)
        ends = [name for name in viewed if name.endswith(("_low", "_high"))]
        assert [viewed[name] for name in ends] == pytest.approx([stored[name] for name in ends])


def test_silent_errors_of_one_supplier_earn_no_threshold():
    """Many reviewed errors, spread evenly, must not hide that the silent ones came in a burst."""
    truth, predicted = [], []
    for number in range(2000):
        in_burst, reviewed = number < 12, number >= 1400
        keys = {"document_id": f"d{number}", "supplier": "burst" if in_burst else f"s{number}"}
        read = ("2" if in_burst or reviewed else "1", 0.5 if reviewed else 0.9)
        truth.append(keys | {"header": {"po": "1"}})
        predicted.append(keys | {"header": {"po": read}})
    plain, clustered = (
        tables(truth, predicted, cluster_by=name, automation={"target_error_rate": 0.025})
        for name in (None, "supplier")
    )
    assert plain["quality"][0]["recommended_threshold"] is not None
    assert clustered["quality"][0]["recommended_threshold"] is None
