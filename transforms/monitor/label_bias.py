"""How much more than usual the labels favour doubtful or reviewed documents.

Labels from the review queue arrive first, and a small slice may have no others. If such documents
are twice as common among the labels as they usually are, errors can seem twice as common too, and
no more.
"""

from collections.abc import Sequence

import numpy as np

from ..core.arrays import Array
from ..stats.ratio import share
from .profile import TOTALS, ModelProfile, Slice, positions

_LEANS = (
    ("doubt_sum", "doubt_squares", "doubt_labeled"),
    ("reviewed", "reviewed", "reviewed_labeled"),
)


def label_bias(
    recent: Sequence[ModelProfile], reference: Sequence[ModelProfile], slices: Sequence[Slice]
) -> Array:
    """Return for each slice its own bias where that is clear, and at least the whole's."""
    now, usual = _totals(recent, slices), _totals(reference, slices)
    bias = np.zeros(len(slices))
    for total, squares, labeled in _LEANS:
        lean, before = (
            share(s[labeled] * s["documents"], s["weight"] * s[total]) for s in (now, usual)
        )
        spread = np.maximum(share(now[squares] * now["documents"], now[total] ** 2) - 1, 0)
        error = share(np.sqrt(spread * now["weight_squared"]), now["weight"])
        bias = np.maximum(bias, (lean - before > 2 * error) * (share(lean, before) - 1))
    return np.asarray(np.maximum(bias, bias[0]))


def _totals(profiles: Sequence[ModelProfile], slices: Sequence[Slice]) -> dict[str, Array]:
    totals = np.zeros((len(TOTALS), len(slices)))
    for profile in profiles:
        totals += profile.totals[:, positions(slices, profile.slices)]
    return dict(zip(TOTALS, totals, strict=True))
