"""The `automation` table: what each threshold would automate, and what would slip through."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..core.batch import MICROS, Array
from ..schema.sum_kind import GROUP_KEYS
from ..schema.summaries import AUTOMATION
from ..schema.sums import CONFIDENCE_SUMS, DOCUMENT_SUMS, THRESHOLD_SUMS
from ..settings.models import Settings
from ..stats.group_by import find_rows, numbers
from ..stats.ratio import Ratio, divide, safe_automation
from ..store.sums import Sums
from . import bins
from .curves import Curves, curves_of
from .threshold import meets_target


@dataclass(frozen=True)
class Automation:
    """Each array has a row for each row of DOCUMENT_SUMS."""

    curves: Curves
    passed: Array  # by threshold: shown to meet the target

    @classmethod
    def of(cls, sums: Sums, settings: Settings) -> "Automation":
        groups, rows = sums[DOCUMENT_SUMS], sums[THRESHOLD_SUMS]
        curves = curves_of(rows, find_rows(rows, groups, GROUP_KEYS), len(groups))
        return cls(curves, meets_target(curves, settings.automation.target_error_rate))

    def table(self, sums: Sums) -> pa.Table:
        groups, values = sums[DOCUMENT_SUMS], sums[CONFIDENCE_SUMS]
        owner = find_rows(values, groups, GROUP_KEYS)
        critical = curves_of(values, owner, len(groups), ["critical"])["critical"]
        group = np.repeat(np.arange(len(groups)), len(bins.THRESHOLDS))
        automated, flawed, judged, flawed_squared, judged_squared = (
            self.curves[name][:, 1:].ravel()
            for name in ("documents", "flawed", "judged", "flawed_squared", "judged_squared")
        )
        silent_errors = Ratio(flawed, judged, flawed_squared, flawed_squared, judged_squared)
        documents = numbers(groups, "documents")[group]
        rate = divide(automated, documents)
        return AUTOMATION.build(
            {
                **{name: groups[name].take(group) for name in GROUP_KEYS},
                "threshold": np.tile(bins.THRESHOLDS / MICROS, len(groups)),
                "documents": documents,
                "automated": automated,
                "automation_rate": rate,
                **silent_errors.columns("silent_error_rate"),
                "safe_automation_rate": safe_automation(rate, silent_errors.value),
                "values_to_review": (critical[:, :1] - critical[:, 1:]).ravel(),
                "critical_values": critical[group, 0],
                "meets_target": self.passed.ravel(),
                **{f"silent_error_rate_{part}": sum_ for part, sum_ in vars(silent_errors).items()},
            }
        )
