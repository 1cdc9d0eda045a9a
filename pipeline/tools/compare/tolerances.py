"""The metrics that the gate compares, and by how much each may be worse by default."""

from typing import NamedTuple


class Tolerance(NamedTuple):
    """By how much a figure may be worse, and where that number comes from."""

    size: float
    basis: str
    given: bool = False  # by the user, which replaces the whole default


class Default(NamedTuple):
    """A share of the baseline's distance from 0 or from 1, whichever is nearer, within limits."""

    share: float
    least: float  # times `target_error_rate`; no number of labels could clear a tolerance near 0
    most: float

    def at(self, baseline: float, target: float) -> Tolerance:
        """Return the tolerance for the baseline's figure, which is NaN if it has none."""
        relative, floor = self.share * min(baseline, 1 - baseline), self.least * target
        if relative > self.most or floor > self.most:
            return Tolerance(self.most, "the most that a default allows")
        if relative > floor:
            whole = "figure" if baseline <= 0.5 else "distance from 1"
            return Tolerance(relative, f"{self.share:.0%} of the baseline's {whole}")
        part = "" if self.least == 1 else f"{self.least:.0%} of "
        return Tolerance(floor, f"{part}target_error_rate, which is {target:g}")


# By name, since `docscore --help` reads this file and should not wait for NumPy. Views keep the
# order. Q gets a larger share, because it also falls when a model merely admits its doubts.
TOLERANCES = {
    "flawed_rate": Default(share=0.15, least=1, most=0.04),
    "silent_error_rate": Default(share=0.25, least=0.5, most=0.04),
    "safe_automation_rate": Default(share=0.25, least=1, most=0.04),
    "q": Default(share=0.5, least=0.1, most=0.005),
    "f1": Default(share=0.25, least=0.1, most=0.005),
    "brier": Default(share=0.25, least=0.1, most=0.002),
}
# A clear rise in silent errors by this share of the baseline's fails, even within the default.
CLEAR_RISE = 0.25
