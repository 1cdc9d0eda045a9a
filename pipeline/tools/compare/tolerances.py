"""The five figures that the gate compares, and how much worse each may be by default."""

from typing import NamedTuple


class Measure(NamedTuple):
    name: str  # as in the `quality` table
    title: str
    tolerance: float  # the default
    higher_is_better: bool
    of_documents: bool  # a share of documents, each of which counts wholly or not at all


Q = Measure("q", "Q", 0.005, True, False)
F1 = Measure("f1", "F1", 0.005, True, False)
BRIER = Measure("brier", "Brier score", 0.002, False, False)
SAFE_AUTOMATION = Measure("safe_automation_rate", "Safe automation", 0.04, True, True)
SILENT_ERRORS = Measure("silent_error_rate", "Silent error rate", 0.04, False, True)
MEASURES = {measure.name: measure for measure in (Q, F1, BRIER, SAFE_AUTOMATION, SILENT_ERRORS)}
