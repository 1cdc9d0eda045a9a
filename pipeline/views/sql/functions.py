"""The intervals of transforms/stats/ratio.py, as SQL functions of a rate's five sums.

With a null, LEAST and GREATEST give null in BigQuery and the other argument in DuckDB, and
dividing by 0 is an error in BigQuery alone. So each function that users call tests its input first.
"""

from docscore.transforms.stats.ratio import PRIOR, Ratio, Z

from .dialects import Dialect, Function

ARGUMENTS = Ratio._fields
ENDS = {"low": -1, "high": 1}


def functions(dialect: Dialect) -> list[Function]:
    """Return each function before its users. The letters are those of docs/metrics.md."""
    trials, cautious, wilson, end = (
        dialect.name(f"interval_step_{step}") for step in ("trials", "cautious", "wilson", "end")
    )
    variance = "GREATEST(nn - 2 * r * nd + POW(r, 2) * dd, 0) / POW(d, 2)"
    return [
        Function(
            "interval_step_trials",
            ("r", "m", "v"),
            f"(r * (1 - r) + {PRIOR} / m) / (v + {PRIOR} / POW(m, 2))",
        ),
        Function(
            "interval_step_cautious",
            ("r", "m", "t"),
            "LEAST(GREATEST(t * (1 - 8 / (t * LEAST(r, 1 - r) + 16)), LEAST(t, m)), POW(m, 2))",
        ),
        Function(
            "interval_step_wilson",
            ("r", "k", "side"),
            "(r + k / 2 + side * SQRT(k * (r * (1 - r) + k / 4))) / (1 + k)",
        ),
        Function(
            "interval_step_end",
            ("r", "m", "d", "nn", "nd", "dd", "side"),
            f"{wilson}(r, {Z**2} / {cautious}(r, m, {trials}(r, m, {variance})), side)",
        ),
        *(
            Function(
                f"interval_{name}",
                ARGUMENTS,
                f"CASE WHEN denominator > 0 AND dd > 0 THEN LEAST(GREATEST({end}("
                "LEAST(numerator / denominator, 1), POW(denominator, 2) / dd, "
                f"denominator, nn, nd, dd, {side}), 0), 1) END",
            )
            for name, side in ENDS.items()
        ),
    ]
