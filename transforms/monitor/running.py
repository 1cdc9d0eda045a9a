"""The running test, which lets evidence add up over days.

It is a CUSUM whose size of change is estimated: of all stretches of days that end today, it takes
the one that differs most from the days before it. So it needs no state, and late labels count.
"""

import numpy as np

from ..core.arrays import Array
from ..stats.ratio import share
from .evidence import Moments, deviance

LONGEST_STRETCH = 14  # days


def first_of_stretch(days: Moments, usable: Array, reference: Array, longest: int) -> Array:
    """Return, for each column, the position of the first day of its strongest stretch.

    The arrays are [day, slice, column], with today last. A stretch counts its `usable` days, and is
    held against the days of `reference` before it. All slices of a column share it.
    """
    sizes = np.array([days.size * usable, days.size * reference], float)
    (size, known), (hits, usual) = sizes, sizes * days.mean
    size, hits = (np.cumsum(part[::-1], axis=0)[:longest] for part in (size, hits))
    known, usual = ((np.cumsum(part, axis=0) - part)[::-1][:longest] for part in (known, usual))
    rate, before = share(hits, size), share(usual, known)
    strength = deviance(rate, np.maximum(size, 1), before, np.maximum(known, 1))
    strength *= (rate > before) & (known > 0)
    return np.asarray(len(usable) - 1 - strength.max(1).argmax(0))
