"""A robustness study as one offline page."""

from ...tools.robustness.pictures import Pictures
from ...tools.robustness.study import Result, Study
from ...tools.shift.kinds import KINDS, kind_of
from .. import robustness as wording
from .page import render_page


def render_study(study: Study, pictures: Pictures | None) -> str:
    worst = {model: _worst(study, model) for model in study.models}
    return render_page(
        "robustness.html",
        styles=["robustness.css"],
        study=study,
        pictures=pictures,
        wording=wording,
        worst={model: result for model, result in worst.items() if result},
        describe=_describe,
    )


def _worst(study: Study, model: str) -> Result | None:
    """Return the model's result with the largest clear drop in Q or F1, if there is one."""

    def drop(result: Result) -> float:
        changes = (result.metrics["q"], result.metrics["f1"])
        return max(((change.drop or 0) for change in changes if change.fell), default=0)

    return max((r for r in study.results if r.model == model and drop(r)), key=drop, default=None)


def _describe(shift: str) -> str:
    kind = kind_of(shift)
    return KINDS[kind].description if kind else ""
