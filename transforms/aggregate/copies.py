"""Telling whether labels merely copy the predictions of the documents that nobody reviewed.

An export of final values has such labels, and they can show no silent error. Two things give them
away. Both need errors in the reviewed documents, so a flawless model is never accused.
"""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from ..core.arrays import Array
from ..core.batch import MICROS
from ..schema import sums as kinds
from ..schema.declaration import MODEL_KEYS
from ..schema.metrics import SILENT_RATES, Documents
from ..stats.group_by import group_rows, numbers, total, with_columns
from ..stats.ratio import share
from ..store.sums import Sums
from . import bins
from .bins import THRESHOLD_BINS
from .curves import highest_threshold, kl_term

FEWER = 5  # copies show under a fifth of the predicted errors, even with a small audit among them
NEARLY_ALL = 0.8
FEWEST_SUSPECTS = 200
LEAST_DOUBT = 0.005  # of an unreviewed document, whatever its confidence
# Evidence is −log of a bound on the chance. With no error seen, it is the errors predicted.
CLEAR, VERY_CLEAR, CLEAR_STEP = 6, 15, 4.6

_MIDDLES = (bins.THRESHOLDS + np.append(bins.THRESHOLDS[1:], MICROS)) / 2
_DOUBT = np.append(1, 1 - _MIDDLES / MICROS)
# A row for each threshold that production may have used, and a column for each bin.
_ABOVE = bins.THRESHOLDS[:, None] <= THRESHOLD_BINS
_CUT = 1 - bins.THRESHOLDS[:, None] / MICROS
_NEAR, _NEXT = (
    (_CUT / k <= _DOUBT) & (k * _CUT >= _DOUBT) & (THRESHOLD_BINS >= 0) for k in (2, 1.4)
)

_SILENT_SUMS = [column.name for rate in SILENT_RATES for column in kinds.rate_columns(rate)]
_JUDGED_SUMS = [n for n in kinds.THRESHOLD_SUMS.measure_names if n.startswith(("judged", "flawed"))]
_EMPTIED = {
    **dict.fromkeys((kinds.DOCUMENT_SUMS, kinds.ROUTE_SUMS, kinds.LATE_SUMS), _SILENT_SUMS),
    kinds.LEVEL_SUMS: [n for n in kinds.LEVEL_SUMS.measure_names if n in _SILENT_SUMS],
    kinds.THRESHOLD_SUMS: _JUDGED_SUMS,
}


def copy_terms(documents: Documents) -> tuple[Array, dict[str, Array]]:
    """Return each answered document's bin, and what it adds to COPY_SUMS."""
    unreviewed = documents["auto_processed"] == 1
    checked = documents["fully_checked"] & (documents["sample_weight"] > 0)
    flawed = checked & (documents["perfect"] == 0)
    return bins.bin_of(THRESHOLD_BINS, highest_threshold(documents)), {
        "documents": np.ones(len(checked), np.int64),
        "auto_processed": unreviewed,
        "judged_labels": checked,
        "flawed_labels": flawed,
        "unreviewed_labels": checked & unreviewed,
        "unreviewed_flawed": flawed & unreviewed,
        "copied_labels": np.zeros(len(checked), np.int64),
    }


def labels_copy(documents: Documents) -> bool:
    """Tell whether the labels copy one model's predictions, given all documents that it answered.

    It reads `complete`, `min_confidence`, `auto_processed`, `sample_weight`, `fully_checked` and
    `perfect`. The caller heeds `independent_labels`.
    """
    return _look_copied(*copy_terms(documents))


def shows_copies(rows: pa.Table) -> bool:
    """Tell whether these rows of COPY_SUMS show that the labels copy any live model."""
    rows = rows.filter(~numbers(rows, "shadow"))
    model, models = group_rows(rows, MODEL_KEYS)
    position = bins.bin_of(THRESHOLD_BINS, numbers(rows, "bin"))
    counts = {name: numbers(rows, name) for name in kinds.COPY_SUMS.measure_names}
    return any(
        _look_copied(position[own], {name: values[own] for name, values in counts.items()})
        for own in (model == number for number in range(len(models)))
    )


def holds_copies(sums: Sums) -> bool:
    """Tell whether any day of these sums had copies, or all of them together show it."""
    rows = sums[kinds.COPY_SUMS]
    return bool(numbers(rows, "copied_labels").any()) or shows_copies(rows)


def without_copies(sums: Sums) -> Sums:
    return as_copies(sums) if holds_copies(sums) else sums


def as_copies(sums: Sums) -> Sums:
    """Mark the labels as copies, and empty the sums of silent errors so that no reader finds any.

    That goes for all models, since labels that copy one hide the errors that others share with it.
    """
    tables = dict(sums.tables)
    for kind in _EMPTIED.keys() & tables.keys():
        zeros = {name: np.zeros_like(numbers(sums[kind], name)) for name in _EMPTIED[kind]}
        tables[kind] = with_columns(sums[kind], zeros)
    rows = sums[kinds.COPY_SUMS]
    tables[kinds.COPY_SUMS] = with_columns(rows, {"copied_labels": rows["judged_labels"]})
    return Sums(tables)


def _look_copied(position: Array, terms: Mapping[str, Array]) -> bool:
    """Suspects and others are each their labels and their flawed labels, by threshold and bin."""
    counts = {name: total(position, values, len(THRESHOLD_BINS)) for name, values in terms.items()}
    everyone = np.stack([counts["judged_labels"], counts["flawed_labels"]])[:, None]
    unreviewed = np.stack([counts["unreviewed_labels"], counts["unreviewed_flawed"]])[:, None]
    if not (routed := counts["auto_processed"]).any():
        return _errors_stop(everyone * _ABOVE, everyone * ~_ABOVE, _ABOVE @ counts["documents"])
    reviewed = everyone - unreviewed
    # Nobody looked at these documents, so labels for nearly all of them are suspect in themselves.
    if unreviewed[0].sum() >= max(NEARLY_ALL * routed.sum(), FEWEST_SUSPECTS):
        doubt = np.where(THRESHOLD_BINS < 0, 0, _DOUBT).clip(LEAST_DOUBT)
        threshold = max(np.flatnonzero(routed)[0] - 1, 0)
        gradual = _step(unreviewed, reviewed, _NEAR)[threshold] < 0
        if _shortfall(unreviewed, reviewed, doubt)[0] >= CLEAR and not gradual:
            return True
    return _errors_stop(unreviewed * _ABOVE, reviewed, _ABOVE @ routed)


def _errors_stop(suspects: Array, others: Array, documents: Array) -> bool:
    """Tell whether errors stop abruptly at any threshold."""
    labels, seen = suspects.sum(-1)
    # Where only a sample has labels they were likely checked, and one error shows that they were.
    sample = labels < NEARLY_ALL * documents
    possible = (labels >= FEWEST_SUSPECTS) & ~(sample & (seen > 0))
    abrupt = _step(suspects, others, _NEAR) >= np.where(sample, VERY_CLEAR, CLEAR_STEP)
    abrupt &= _step(suspects, others, _NEXT) >= 0
    return bool((possible & abrupt & (_shortfall(suspects, others, _DOUBT) >= VERY_CLEAR)).any())


def _shortfall(suspects: Array, others: Array, doubt: Array) -> Array:
    """Return the evidence that the suspects have far fewer errors than their confidences predict.

    The confidences are believed only as far as the others bear them out.
    """
    borne_out = np.minimum(share(others[1].sum(-1), others[0] @ _DOUBT), 1)
    predicted, seen = borne_out * (suspects[0] @ doubt), suspects[1].sum(-1)
    return np.where(seen * FEWER <= predicted, kl_term(seen, predicted) + predicted - seen, 0)


def _step(suspects: Array, others: Array, band: Array) -> Array:
    """Return the evidence that errors drop at each threshold, or -1 if they thin out gradually.

    A modest model also has fewer errors than it predicts, but no step. So the labels on the two
    sides of the threshold are compared, allowing errors to fall with the square of the doubt.
    """
    (above, seen), (below, found) = suspects * band, others * band
    errors = (seen + found).sum(-1)
    due, part = share(above @ _DOUBT**2, (above + below) @ _DOUBT**2), share(seen.sum(-1), errors)
    evidence = errors * (kl_term(part, due) + kl_term(1 - part, 1 - due))
    return np.where(part * (1 - due) * FEWER <= due * (1 - part), evidence, -1)
