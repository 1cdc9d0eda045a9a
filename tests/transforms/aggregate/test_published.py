"""Figures that others have published, and scikit-learn's on real predictions."""

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve

from docscore.transforms.aggregate.collect import sum_up
from docscore.transforms.aggregate.merge import merge
from docscore.transforms.aggregate.tables import day_tables
from docscore.transforms.core import segments
from docscore.transforms.score.scored import CORRECT, SPURIOUS
from docscore.transforms.settings.models import Settings
from tests.builders import read_tables, score_batches
from tests.transforms.aggregate.summaries import as_rows, one, pick, tables_of, where

TEXT = Settings(default_type="text")


def summarise(folder, model=None, weighted=False):
    truth, predicted = (
        pq.read_table(folder / f"{n}.parquet") for n in ("ground_truth", "predictions")
    )
    if model:
        predicted = predicted.filter(pc.equal(predicted["model_version"], model))
    if weighted:
        weights = [1 + int(text[-2:]) ** 2 % 23 / 3 for text in truth["document_id"].to_pylist()]
        truth = truth.append_column("sample_weight", [weights])
    scored = score_batches(*read_tables(truth, predicted, TEXT), TEXT)
    return scored, as_rows(day_tables(merge(sum_up(scored, TEXT).values()), TEXT))


def counts(row):
    return row["correct"], row["wrong"] + row["spurious"], row["wrong"] + row["missing"]


def rounded(row, names, digits):
    return tuple(round(value, digits) for value in pick(row, names))


def test_cord(shared_data):
    quality = summarise(shared_data / "cord")[1]["quality"]
    found = {
        row["model_version"]: (
            *rounded(row, "q q_header q_line_items", 6),
            *counts(row),
            round(row["f1"], 4),
        )
        for row in quality
    }
    assert found == {
        "qwen-72b": (0.751803, 0.794084, 0.709522, 1020, 326, 281, 0.7707),
        "v1": (0.334145, 0.343093, 0.325197, 548, 614, 753, 0.4450),
        "v2": (0.631594, 0.757543, 0.505645, 716, 465, 585, 0.5770),
    }
    kieval = one(quality, model_version="qwen-72b")
    assert rounded(kieval, "precision recall", 4) == (0.7578, 0.7840)
    assert pick(kieval, "ece brier auroc automation_rate") == (None, None, None, 0)


def test_wnut17(shared_data):
    names = "correct precision_denominator recall_denominator f1"
    quality = summarise(shared_data / "wnut17")[1]["quality"]
    assert {row["model_version"]: rounded(row, names, 4) for row in quality} == {
        "arcada": (373, 787, 1079, 0.3998),
        "drexel_cci": (192, 381, 1079, 0.2630),
        "spinningbytes": (388, 824, 1079, 0.4078),
        "uh_ritual": (355, 617, 1079, 0.4186),
    }


def test_azures_three_people_and_two_cities():
    def entities(*types):
        return {
            "entities": [
                {"type": t, "start": 10 * n, "end": 10 * n + 5} for n, t in enumerate(types)
            ]
        }

    tables = tables_of(
        [entities("person", "city", "person", "person", "city")],
        [entities("person", "person", "city", "person", "city")],
    )
    rows = [
        one(tables["fields"], field="person"),
        one(tables["fields"], field="city"),
        *tables["quality"],
    ]
    assert [(*counts(row), round(row["f1"], 2)) for row in rows] == [
        (2, 1, 1, 0.67),
        (1, 1, 1, 0.5),
        (3, 2, 2, 0.6),
    ]
    assert [pick(row, "predicted_field true_field count") for row in tables["confusion"]] == [
        ("city", "city", 1),
        ("city", "person", 1),
        ("person", "city", 1),
        ("person", "person", 2),
    ]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("model", ["v1", "v2"])
def test_agrees_with_scikit_learn(shared_data, model, weighted):
    scored, tables = summarise(shared_data / "cord", model, weighted)
    (quality,) = tables["quality"]
    weights, cells = scored.units["sample_weight"], scored.predicted.cells
    assert (weights.max() > 1) == weighted
    weight = weights[segments.owners(np.diff(scored.predicted.first))]
    confidence, correct = cells["confidence"] / 1e6, scored.outcomes == CORRECT

    brier = metrics.brier_score_loss(correct, confidence, sample_weight=weight)
    assert quality["brier"] == pytest.approx(brier, abs=1e-12)
    auroc = metrics.roc_auc_score(correct, confidence, sample_weight=weight)
    assert abs(quality["auroc"] - auroc) <= min(0.002, quality["auroc_error_bound"])

    # Its bins are closed above and take no weights: nudge, and repeat values by their thirds.
    repeats = np.rint(3 * weight).astype(int)
    repeated = np.repeat(correct, repeats), np.minimum(np.repeat(confidence, repeats) + 1e-10, 1)
    accuracy, claimed = calibration_curve(*repeated, n_bins=100)
    reliability = where(tables["calibration"], field="all")
    assert [row["accuracy"] for row in reliability] == pytest.approx(accuracy)
    assert [row["mean_confidence"] for row in reliability] == pytest.approx(claimed, abs=1e-9)
    gaps = np.abs(np.subtract(*calibration_curve(*repeated, n_bins=10)))
    sizes = np.histogram(repeated[1], np.linspace(0, 1, 11))[0]
    assert quality["ece"] == pytest.approx(np.average(gaps, weights=sizes[sizes > 0]))
    assert quality["max_calibration_gap"] == pytest.approx(gaps.max())

    # As classes: each predicted value is a sample, as is each true value that was not found.
    lost = scored.errors[scored.errors["outcome"] != SPURIOUS]
    field = cells["field"].astype(int)
    true = np.concatenate([np.where(correct, field, -1), lost["field"]])
    said = np.concatenate([field, np.full(len(lost), -1)])
    options = {
        "labels": range(len(scored.fields)),
        "sample_weight": np.concatenate([weight, weights[lost["unit"]]]),
        "zero_division": np.nan,
    }
    by_field = metrics.precision_recall_fscore_support(true, said, **options)
    rows = [one(tables["fields"], section=f.section, field=f.name) for f in scored.fields]
    ours = np.array([pick(row, "precision recall f1") for row in rows], float)
    np.testing.assert_allclose(ours.T, by_field[:3])
    micro = metrics.precision_recall_fscore_support(true, said, average="micro", **options)
    assert pick(quality, "precision recall f1") == pytest.approx(micro[:3])
    assert quality["macro_f1"] == pytest.approx(
        metrics.f1_score(true, said, average="macro", **options)
    )
