"""The morning report: gathers each part from the stored tables and fills the page."""

import importlib.metadata
from collections import Counter
from collections.abc import Sequence
from datetime import date

from docscore.transforms.aggregate.guidance.label_rules import COPIED
from docscore.transforms.core.days import EVERY_DAY, WEEK, Days
from docscore.transforms.core.fields import ALL, Row
from docscore.transforms.schema.metrics import (
    AUTOMATION_RATE,
    F1,
    FLAWED_RATE,
    SILENT_ERROR_RATE,
    Metric,
    Q,
)
from docscore.transforms.schema.monitoring import ALERTS
from docscore.transforms.schema.tables import QUALITY, REJECTS
from docscore.transforms.settings.models import AutomationSettings
from docscore.transforms.stats.ratio import FEW_EFFECTIVE_LABELS
from docscore.transforms.store.records import newest_record

from ...commands import ExplainCommands
from ...formatting import day_name, model_title, short_span
from ...ranking import describe_ranking
from ..page import render_page
from . import breakdown, documents, figures, headline, models, trends, verdict
from .confusion import confusion_matrices
from .periods import Periods, choose_periods, trend_days
from .reliability import reliability_of
from .thresholds import threshold_data
from .verdict import ReportStore, advice_of

_SCRIPTS = ("chartjs/chart.umd.min.js", "charts.js", "trends.js", "threshold.js", "tables.js")
_ALERTS_IN_FULL, _MOST_ALERTS = 3, 200


def render_report(output: str, days: Days = EVERY_DAY, longest_trend: int = 90) -> str:
    """Report on the last stored day of `days`. Without a first day, trends span `longest_trend`."""
    store, commands = ReportStore(output), ExplainCommands(output)
    every_day, shown = store.days(), trend_days(store, days, longest_trend)
    day = shown[-1]
    run = commands.run_of(day)
    dated = not run or run.dated
    ranking = models.ranking_of(store, commands, day, days)
    # Where live models stand side by side, no part of the page but the trends pools them.
    contest = ranking if ranking and ranking.side_by_side else None
    rivals = contest.models if contest else []

    lead_in = [other for other in every_day if other < shown[0]][-WEEK:]
    read = sorted({*lead_in, *shown, *(contest.days if contest else ())})
    quality = store.rows(QUALITY, read, figures.QUALITY_COLUMNS)
    alert_days = store.rows(ALERTS, shown).to_pylist()
    alerts = [alert for alert in alert_days if alert["day"] == day.toordinal()]
    alerts.sort(key=lambda alert: (alert["shadow"], -alert["first_day"].toordinal()))
    periods = Periods(day, contest.days, []) if contest else choose_periods(shown, quality, alerts)

    totals = headline.totals_of(quality, periods)
    labels = totals.recent["labeled"] if totals.recent else 0
    rejected = store.rows(REJECTS, contest.days if contest else [day], ["reason"])
    rejects = Counter(rejected["reason"].to_pylist())
    reliability = reliability_of(store, periods, rivals)
    confident = reliability.has_confidences
    metrics = _shown_metrics(totals.recent, confident)

    automation = AutomationSettings.model_validate(run.settings["automation"] if run else {})
    window = [other for other in every_day if 0 <= (day - other).days < automation.window_days]
    target = automation.target_error_rate if run else None
    missed = automation.reviewer_miss_rate
    thresholds: Row = {"models": []}
    if confident:
        thresholds = threshold_data(store, quality, window, reliability.models)

    fields = [breakdown.field_figures(store, span) for span in (periods.recent, periods.reference)]
    slices, ranked = breakdown.slice_listing(quality, periods, metrics, fields, alerts)
    alerted = [(alert["slice_name"], alert["slice_value"]) for alert in alerts]
    traced = list(dict.fromkeys([(ALL, ALL), *alerted, *ranked]))[: trends.MOST_SLICES + 1]
    examples = documents.alert_examples(store, day, alerts[:_ALERTS_IN_FULL])
    for alert, key, found in zip(alerts, alerted, examples, strict=False):
        alert["commands"] = [documents.explain_command(commands, row) for row in found]
        alert["trend"] = traced.index(key)

    order = "q" if Q in metrics else "errors" if F1 in metrics else "confidence"
    worst = documents.worst_documents(store, periods.recent, order)
    matrices = confusion_matrices(store, periods.recent, rivals[0] if rivals else None)
    advice = advice_of(store, periods.recent[-1], name_models=ranking is not None)
    marks = totals.recent or {}
    if marks.get("labels_copied"):  # a small day's own guidance cannot tell
        advice.doubts.setdefault(COPIED.rule, [COPIED.message])
    if contest:
        slices = models.slices_by_model(quality, contest)
        field_table = models.fields_by_model(store, contest)
    else:
        field_table = breakdown.field_listing(fields, alerts, confident)
    notices = verdict.run_notices(newest_record(output), day, days)
    return render_page(
        "report.html",
        styles=["report.css"],
        scripts=_SCRIPTS,
        verdict=verdict.decide(
            store, day, alerts, notices, doubted=bool(advice.doubts), dated=dated
        ),
        ranking=ranking and describe_ranking(ranking, dated=dated, every_gap=True),
        rivals=rivals,
        periods=periods,
        shown=shown,
        alerts=alerts[:_MOST_ALERTS],
        ended=_ended(alert_days, day)[:_MOST_ALERTS],
        coverage=headline.coverage_tiles(totals, rejects.total()),
        rejects=rejects.most_common(3),
        headline=headline.headline_tiles(totals, periods, metrics),
        labels=labels,
        few_labels=0 < labels < FEW_EFFECTIVE_LABELS,
        marks=marks,
        models=breakdown.model_listing(quality, periods, confident, rivals),
        reliability=reliability,
        slices=slices,
        more_slices=not set(ranked) <= set(traced),
        fields=field_table,
        matrices=matrices,
        advice=advice,
        order=order,
        worst=documents.document_listing(worst, commands),
        data={
            "trend": trends.trend_data(quality, shown, traced, metrics, alert_days),
            "automation": thresholds | {"target": target, "missed": missed, "dated": dated},
            "reliability": reliability.points,
        },
        output=output,
        run=run,
        version=importlib.metadata.version("docscore"),
        alert_title=verdict.alert_title,
        model_title=model_title,
        span=short_span,
        day_name=day_name,
    )


def _shown_metrics(recent: Row | None, confident: bool) -> list[Metric]:
    """Return the metrics that the tables have figures for. The first one ranks the slices."""
    metrics: list[Metric] = [
        m for m in (Q, F1, FLAWED_RATE) if recent and recent[m.name] is not None
    ]
    if confident:
        metrics += [AUTOMATION_RATE, SILENT_ERROR_RATE] if metrics else [AUTOMATION_RATE]
    return metrics


def _ended(alert_days: Sequence[Row], day: date) -> list[Row]:
    """Return each alert that is no longer open, as first reported, with its `last_day`."""
    incidents: dict[str, Row] = {}
    for row in alert_days:
        incidents.setdefault(row["alert_id"], dict(row))["last_day"] = date.fromordinal(row["day"])
    return [row for row in reversed(incidents.values()) if row["last_day"] < day]
