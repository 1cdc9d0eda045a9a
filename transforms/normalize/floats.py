"""Removing the digits that only binary floating point put there."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import flags

_DECIMAL = r"^-?\d{1,11}\.\d{5,30}$"
_SURE_DIGITS = 14  # of a double, after some arithmetic
_NEARLY_ROUND = r"(0{4}|9{4})\d{1,2}$"


def without_noise(texts: pa.StringArray) -> pa.StringArray:
    """Give `12.3` for `12.300000190734863`, a widened float32, and `0.3` for `0.1 + 0.2`.

    The result may have an exponent. A number with more digits than a double holds is left alone.
    """
    is_number = pc.match_substring_regex(texts, _DECIMAL)
    doubles = pc.if_else(is_number, texts, "1").cast(pa.float64())
    values = doubles.to_numpy()
    is_double = flags(pc.and_(is_number, pc.equal(doubles.cast(pa.string()), texts)))
    singles = values.astype(np.float32)
    scale = 10.0 ** (_SURE_DIGITS - 1 - np.floor(np.log10(np.abs(values))))
    rounded = pa.array(np.rint(values * scale) / scale).cast(pa.string())
    long = pc.binary_length(pc.utf8_ltrim(texts, "-0.")).to_numpy() > _SURE_DIGITS + 1
    summed = is_double & long & flags(pc.match_substring_regex(texts, _NEARLY_ROUND))
    widened = is_double & (singles == values)
    return pc.if_else(
        widened, pa.array(singles).cast(pa.string()), pc.if_else(summed, rounded, texts)
    )
