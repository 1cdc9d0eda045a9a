"""The morning report: gathers each part from the stored tables and fills the page."""

import importlib.metadata
from collections.abc import Sequence
from datetime import date

from docscore.transforms import storage
from docscore.transforms.core.days import Days
from docscore.transforms.core.fields import ALL
from docscore.transforms.schema.monitoring import ALERTS
from docscore.transforms.schema.summaries import QUALITY
from docscore.transforms.settings.models import AutomationSettings
from docscore.transforms.stats.ratio import FEW_EFFECTIVE_LABELS
from docscore.transforms.store.records import newest_record
from docscore.transforms.store.tables import stored_days

from ... import formatting as cells
from ...commands import ExplainCommands
from ..page import render_page
from . import breakdown, documents, figures, headline, trends, verdict
from .advice import advice_of
from .confusion import confusion_matrices
from .figures import AUTOMATED, F1, SILENT_ERRORS, Measure, Q
from .periods import WEEK, choose_periods, trend_days
from .reliability import reliability_of
from .stored import Row, Stored
from .thresholds import threshold_data

_SCRIPTS = ("chartjs/chart.umd.min.js", "charts.js", "trends.js", "threshold.js", "tables.js")
_ALERTS_IN_FULL, _MOST_ALERTS = 3, 200


def render_report(output: str, days: Days, longest_trend: int) -> str:
    every_day = [] if storage.exists(output) else stored_days(output, QUALITY)
    shown = trend_days(output, every_day, days, longest_trend)
    day, stored, commands = shown[-1], Stored(output), ExplainCommands(output)
    lead_in = [other for other in every_day if other < shown[0]][-WEEK:]
    quality = stored.rows(QUALITY, [*lead_in, *shown], figures.QUALITY_COLUMNS)
    alert_days = stored.rows(ALERTS, shown).to_pylist()
    alerts = [alert for alert in alert_days if alert["day"] == day.toordinal()]
    alerts.sort(key=lambda alert: (alert["shadow"], -alert["first_day"].toordinal()))
    periods = choose_periods(shown, quality, alerts)

    totals = headline.totals_of(quality, periods)
    labels = totals.recent["labeled"] if totals.recent else 0
    rejects = headline.reject_reasons(stored, periods)
    reliability = reliability_of(stored, periods)
    confident = reliability.has_confidences
    measures = _measures(totals.recent, confident)

    run = commands.run_of(day)
    automation = AutomationSettings.model_validate(run.settings["automation"] if run else {})
    window = [other for other in every_day if 0 <= (day - other).days < automation.window_days]
    thresholds = threshold_data(stored, quality, window) if confident else {"models": []}

    now, before = (breakdown.field_figures(stored, d) for d in (periods.recent, periods.reference))
    slices, ranked = breakdown.slice_listing(quality, periods, measures, (now, before), alerts)
    alerted = [(alert["slice_name"], alert["slice_value"]) for alert in alerts]
    traced = list(dict.fromkeys([(ALL, ALL), *alerted, *ranked]))[: trends.MOST_SLICES + 1]
    examples = documents.alert_examples(stored, day, alerts[:_ALERTS_IN_FULL])
    for alert, key, found in zip(alerts, alerted, examples, strict=False):
        alert["commands"] = [documents.explain_command(commands, row) for row in found]
        alert["trend"] = traced.index(key)

    ranking = "q" if Q in measures else "errors" if F1 in measures else "confidence"
    worst = documents.worst_documents(stored, periods.recent, ranking)
    matrices = confusion_matrices(stored, periods.recent)
    advice = advice_of(stored, periods.recent[-1])
    notices = verdict.run_notices(newest_record(output), day, days)
    return render_page(
        "report.html",
        styles=["report.css"],
        scripts=_SCRIPTS,
        verdict=verdict.judge(stored, day, alerts, notices, doubted=bool(advice.doubts)),
        periods=periods,
        shown=shown,
        alerts=alerts[:_MOST_ALERTS],
        ended=_ended(alert_days, day)[:_MOST_ALERTS],
        coverage=headline.coverage_tiles(totals, rejects.total()),
        rejects=rejects.most_common(3),
        headline=headline.headline_tiles(totals, periods, measures),
        labels=labels,
        few_labels=0 < labels < FEW_EFFECTIVE_LABELS,
        reviewed_only=bool(totals.recent and totals.recent["reviewed_only"]),
        models=breakdown.model_listing(quality, periods, confident),
        reliability=reliability,
        slices=slices,
        more_slices=not set(ranked) <= set(traced),
        fields=breakdown.field_listing(now, before, alerts, confident),
        matrices=matrices,
        advice=advice,
        ranking=ranking,
        worst=documents.document_listing(worst, commands),
        data={
            "trend": trends.trend_data(quality, shown, traced, measures, alert_days),
            "automation": thresholds | {"target": automation.target_error_rate if run else None},
            "reliability": reliability.points,
        },
        output=output,
        run=run,
        version=importlib.metadata.version("docscore"),
        alert_title=verdict.alert_title,
        span=cells.span,
        day_name=cells.day_name,
    )


def _measures(recent: Row | None, confident: bool) -> list[Measure]:
    """Those that these tables have. The first one ranks the slices."""
    labeled = [measure for measure in (Q, F1) if recent and recent[measure.name] is not None]
    automation = [AUTOMATED, SILENT_ERRORS] if labeled else [AUTOMATED]
    return labeled + automation if confident else labeled


def _ended(alert_days: Sequence[Row], day: date) -> list[Row]:
    """Each alert that is no longer open, as it was first reported, with its `last_day`."""
    incidents: dict[str, Row] = {}
    for row in alert_days:
        incidents.setdefault(row["alert_id"], dict(row))["last_day"] = date.fromordinal(row["day"])
    return [row for row in reversed(incidents.values()) if row["last_day"] < day]
