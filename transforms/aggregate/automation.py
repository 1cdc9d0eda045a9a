"""The `automation` table: what each threshold would automate, and with how many errors."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..core.arrays import Array
from ..core.batch import MICROS
from ..schema.declaration import GROUP_KEYS
from ..schema.metrics import SILENT_ERROR_RATE
from ..schema.sums import CONFIDENCE_SUMS, DOCUMENT_SUMS, THRESHOLD_SUMS
from ..schema.tables import AUTOMATION
from ..settings.models import Settings
from ..stats.group_by import find_rows, numbers
from ..stats.ratio import Ratio, divide
from ..store.sums import Sums
from . import bins
from .copies import without_copies
from .curves import Curves, curves_of, silent_errors
from .rates import safe_automation
from .threshold import meets_target


@dataclass(frozen=True)
class Automation:
    """Each group's curves and passing thresholds, with a row for each row of DOCUMENT_SUMS."""

    curves: Curves
    passed: Array  # by threshold: shown to meet the target

    @classmethod
    def of(cls, sums: Sums, settings: Settings) -> "Automation":
        groups, rows = sums[DOCUMENT_SUMS], without_copies(sums)[THRESHOLD_SUMS]
        curves = curves_of(rows, find_rows(rows, groups, GROUP_KEYS), len(groups))
        return cls(curves, meets_target(curves, settings.automation.target_in_labels))

    def table(self, sums: Sums) -> pa.Table:
        groups, values = sums[DOCUMENT_SUMS], sums[CONFIDENCE_SUMS]
        owner = find_rows(values, groups, GROUP_KEYS)
        critical = curves_of(values, owner, len(groups), ["critical"])["critical"]
        group = np.repeat(np.arange(len(groups)), len(bins.THRESHOLDS))
        automated = self.curves["documents"][:, 1:].ravel()
        errors = Ratio(*(part.ravel() for part in silent_errors(self.curves)))
        documents = numbers(groups, "documents")[group]
        rate = divide(automated, documents)
        return AUTOMATION.build(
            {
                **{name: groups[name].take(group) for name in GROUP_KEYS},
                "threshold": np.tile(bins.THRESHOLDS / MICROS, len(groups)),
                "documents": documents,
                "automated": automated,
                "automation_rate": rate,
                **errors.figures(SILENT_ERROR_RATE.name),
                "safe_automation_rate": safe_automation(rate, errors.value),
                "values_to_review": (critical[:, :1] - critical[:, 1:]).ravel(),
                "critical_values": critical[group, 0],
                "meets_target": self.passed.ravel(),
                **errors.sums(SILENT_ERROR_RATE.name),
            }
        )
