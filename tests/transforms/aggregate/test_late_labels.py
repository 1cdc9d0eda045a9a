"""A day whose labels are still arriving is corrected, or else marked."""

import numpy as np
import pyarrow.parquet as pq
import pytest

from benchmarks.traffic import Traffic, generate
from docscore.transforms import storage
from docscore.transforms.aggregate.merge import merge, merge_day
from docscore.transforms.aggregate.tables import day_tables, headline
from docscore.transforms.schema.sums import MONITORED_KINDS
from docscore.transforms.settings.models import Settings
from tests.pipeline.views.sql.engines import connect, rows
from tests.transforms.aggregate import label_trials as trials
from tests.transforms.aggregate.summaries import as_rows, header, one, pick, sums_of, where
from tests.transforms.publish.nights import Nights


def day(reviews, audits, weight=10, routed=True, **settings):
    """Half of 200 reviewed documents are flawed, and a tenth of 1,000 unreviewed ones."""
    truth, predicted = [], []
    for unreviewed, count, labels, every in ((False, 200, reviews, 2), (True, 1000, audits, 10)):
        for n in range(count):
            keys = {"document_id": f"{unreviewed}-{n}", "customer": "ab"[n % 3 == 0]}
            value = ("1" if n % every else "x", 0.9 if unreviewed else 0.5)
            predicted.append(
                keys | header(a=value) | {"auto_processed": unreviewed if routed else None}
            )
            if n < labels:
                truth.append(keys | header(a="1") | {"sample_weight": weight if unreviewed else 1})
    chosen = Settings(slices=["customer"], **settings)
    return sums_of(truth, predicted, chosen), chosen


def tables(*counts, **options):
    sums, settings = day(*counts, **options)
    found = as_rows(day_tables(merge_day([sums]), settings))
    doubts = {row["rule"] for row in where(found["guidance"], casts_doubt=True)}
    return one(found["quality"], slice_name="all"), doubts, found


@pytest.mark.parametrize("counts", [(200, 20), (100, 10), (40, 100)], ids=str)
@pytest.mark.parametrize(
    "options", [{}, {"routed": False}, {"weight": None, "automation": {"audit_rate": 0.1}}], ids=str
)
def test_late_audits_and_late_reviews_give_the_final_figures(counts, options):
    row, doubts, found = tables(*counts, **options)
    for name in ("perfect_rate", "q", "f1", "anls"):
        assert row[name] == pytest.approx(1000 / 1200)
    assert pick(row, "provisional reweighted silent_error_rate") == (True, True, pytest.approx(0.1))
    assert not row["labels_representative"] and not doubts
    assert where(found["guidance"], rule="labels_arriving")
    slices = where(found["quality"], slice_name="customer")
    assert sum(each["weight"] for each in slices) == pytest.approx(1200)


@pytest.mark.parametrize("counts", [(200, 2), (2, 100), (2, 0)], ids=str)
def test_too_few_labels_to_correct_cast_doubt(counts):
    row, doubts, _ = tables(*counts)
    assert pick(row, "provisional reweighted") == (True, False)
    assert not row["labels_representative"] and doubts == {"labels_arriving"}


@pytest.mark.parametrize(("reviews", "audits"), [(200, 100), (200, 88), (100, 50)])
def test_complete_or_evenly_thinned_labels_are_left_alone(reviews, audits):
    row, doubts, _ = tables(reviews, audits)
    assert pick(row, "provisional weight") == (False, reviews + 10 * audits) and not doubts


@pytest.mark.parametrize("audits", [0, 100])
def test_labels_without_weights_stay_unrepresentative(audits):
    row, doubts, _ = tables(150, audits, weight=1)
    assert not row["provisional"] and doubts == {"labels_not_representative"}


def test_the_monitor_reads_the_sums_as_they_were():
    sums, _ = day(200, 20)
    assert all(merge_day([sums])[kind].equals(merge([sums])[kind]) for kind in MONITORED_KINDS)


def test_clusters_widen_a_corrected_interval_too():
    traffic = Traffic(seed=31, days=1, weekday_documents=3000)
    found, facts = generate(traffic)
    labels, widths = trials.labels_after(traffic, found, facts, 3), []
    for settings in (Settings(), Settings(cluster_by="customer")):
        row = headline(
            merge_day(trials.day_sums(labels, found["predictions"], settings).values()), settings
        )
        assert row["reweighted"]
        widths.append(row["perfect_rate_high"] - row["perfect_rate_low"])
    assert widths[0] <= widths[1]


def test_every_reader_shows_the_first_morning_corrected_and_provisional(tmp_path):
    traffic = Traffic(seed=32, days=2, calendar=False)
    found, facts = generate(traffic)
    nights = Nights(tmp_path)
    sides = {
        nights.truth: trials.labels_after(traffic, found, facts, 1),
        nights.predicted: found["predictions"],
    }
    for folder, table in sides.items():
        with storage.open_output(f"{folder}/part.parquet") as file:
            pq.write_table(table, file)
    summary = nights.run().stdout
    [month] = rows(connect(nights.output), "FROM quality_monthly")
    true = np.mean(~trials.flawed_in_labels(facts))
    assert month["perfect_rate_low"] < true < month["perfect_rate_high"]
    assert month["weight"] == pytest.approx(month["documents"])
    assert pick(month, "provisional figures_hold_for") == (True, "labels so far")
    assert not month["labels_representative"]

    flawed, silent = f"{1 - month['perfect_rate']:.1%}", f"{month['silent_error_rate']:.1%}"
    [line] = (line.split() for line in summary.splitlines() if line.startswith("v1"))
    assert line[1:6] == ["?", f"{month['documents']:,}", flawed, silent, f"{month['q']:.4f}"]
    assert "? Provisional" in summary
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "still arriving, and these figures allow for that" in page
    tiles = [
        page.index(f'tile-{name}"') for name in ("flawed_rate", "silent_error_rate", "q", "f1")
    ]
    assert tiles == sorted(tiles)
