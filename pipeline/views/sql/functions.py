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
    trials, cautious, pull, reach, end = (
        dialect.name(f"interval_step_{step}")
        for step in ("trials", "cautious", "pull", "reach", "end")
    )
    # DuckDB is slow to bind deeper calls than these, so some text is repeated instead.
    r, away = "LEAST(numerator / denominator, 1)", "CASE WHEN r > 0.5 THEN -side ELSE side END"
    variance = f"GREATEST(nn - 2 * {r} * nd + POW({r}, 2) * dd, 0) / POW(denominator, 2)"
    misses, hits = _share("dd - 2 * nd + nn", "dd - nd"), _share("nn", "nd")
    size = f"LEAST(CASE WHEN {r} > 0.5 THEN {misses} ELSE {hits} END, 1)"
    plain = f"{Z**2} * GREATEST({_share('v', 'p * (1 - p)')}, 1 / POW(m, 3))"
    shift = "away * (0.5 - p) * (1 - 1 / (1 + CASE WHEN away > 0 THEN GREATEST(h, k) ELSE k END))"
    return [
        Function(
            "interval_step_trials",
            ("p", "m", "v"),
            f"(p * (1 - p) + {PRIOR} / m) / (v + {PRIOR} / POW(m, 2))",
        ),
        Function(
            "interval_step_cautious",
            ("p", "m", "t"),
            "LEAST(GREATEST(t * (1 - 8 / (t * p + 16)), LEAST(t, m)), POW(m, 2))",
        ),
        Function(
            "interval_step_pull",
            ("p", "m", "v", "k", "away"),
            f"CASE WHEN away > 0 THEN k ELSE (1 - 2 * p) * {plain} + 2 * p * k END",
        ),
        Function(
            "interval_step_reach",
            ("p", "k", "h", "away"),
            f"{shift} + SQRT(POW({shift}, 2) + p * (1 - p) * k / (1 + k))",
        ),
        Function(
            "interval_step_end",
            ("r", "p", "m", "v", "s", "side"),
            f"r + side * {reach}(p, "
            f"{pull}(p, m, v, {Z**2} / {cautious}(p, m, {trials}(p, m, v)), {away}), "
            f"{Z**2} * s / m, {away})",
        ),
        *(
            Function(
                f"interval_{name}",
                ARGUMENTS,
                f"CASE WHEN denominator > 0 AND dd > 0 THEN LEAST(GREATEST({end}("
                f"{r}, LEAST({r}, 1 - {r}), POW(denominator, 2) / dd, "
                f"{variance}, {size}, {side}), 0), 1) END",
            )
            for name, side in ENDS.items()
        ),
    ]


def _share(part: str, whole: str) -> str:
    return f"CASE WHEN {whole} > 0 THEN ({part}) / ({whole}) ELSE 0 END"
