"""What a person reads at the end of a run."""

from collections.abc import Sequence
from datetime import date

from docscore.transforms import storage
from docscore.transforms.core.fields import NONE, Model, Row
from docscore.transforms.schema import metrics
from docscore.transforms.store.ranking import Ranking
from docscore.transforms.store.records import RunRecord
from docscore.transforms.store.tables import report_path

from ..formatting import NOTHING, model_title, number
from ..listing import Cell, Listing, count, words
from ..ranking import describe_ranking
from .console import print_list, print_listing, say

_LINES_SHOWN = 10
_MODELS_SHOWN = 20
_BIASED = "* The labels are not a fair sample: figures are for reviewed documents only."
_COPIED = "! The labels copy the predictions: silent errors are unknown, and the rest is too good."
_PROVISIONAL = "? Provisional: labels are still arriving."
_REWEIGHTED = "? Provisional: labels are still arriving, and the figures allow for that."
_SHARES = (metrics.AUTOMATION_RATE, metrics.SAFE_AUTOMATION_RATE)


def print_summary(record: RunRecord) -> None:
    seconds = (record.finished_at - record.started_at).total_seconds()
    say(f"Scored {_describe(list(record.days))} in {seconds:.1f} s.", style="bold")
    say(_counts(record))
    if record.ranking:
        _print_alerts(record)
        _print_ranking(record.ranking, record.dated)
    print_listing(_models(record))
    print_list("Check before you trust these figures", _doubts(record), "yellow")
    if not record.ranking:
        _print_alerts(record)
    print_list("Notes", _notes(record), most=None)
    if record.status == "dry_run":
        say("", f"Dry run: nothing was written to {record.output}")
        return
    say("", f"Tables  {record.output}")
    if storage.exists(report_path(record.output)):
        say(f"Report  {report_path(record.output)}")


def _doubts(record: RunRecord) -> list[str]:
    """Return each doubt once, with its models unless it is about all of them."""
    about: dict[str, list[str]] = {}
    for row in (row for row in record.guidance if row["casts_doubt"]):
        models = about.setdefault(row["message"], [])
        models += [model_title(*Model.of(row))] if row["model_version"] is not None else []
    everyone = sum(model["model_version"] != NONE for model in record.models)
    return [
        f"Model {', '.join(models)}: {message}" if 0 < len(models) < everyone else message
        for message, models in about.items()
    ]


def _print_alerts(record: RunRecord) -> None:
    print_list("New alerts", _alerts(record.new_alerts[::-1]), "red")
    new = {alert.get("alert_id") for alert in record.new_alerts}
    ongoing = [alert for alert in record.alerts if alert["alert_id"] not in new]
    print_list("Alerts reported before", _alerts(ongoing), "yellow")


def _print_ranking(ranking: Ranking, dated: bool) -> None:
    view = describe_ranking(ranking, dated=dated)
    say("", view.heading, style="bold")
    say(view.finding, view.basis)
    print_listing(view.table)


def _describe(days: Sequence[date]) -> str:
    return str(days[0]) if len(days) == 1 else f"{len(days):,} days, {days[0]} to {days[-1]},"


def _counts(record: RunRecord) -> str:
    counts = record.counts
    parts = [f"{counts.labeled:,} labelled", f"{counts.documents - counts.labeled:,} unlabelled"]
    if counts.no_prediction:
        which = "that no live model answered" if record.ranking else "with no prediction"
        parts[0] += f" ({counts.no_prediction:,} {which})"
    unit = ", once per model" if len(record.models) - bool(counts.no_prediction) > 1 else ""
    return f"Documents{unit}: {', '.join(parts)}, {counts.rejected:,} rejected."


def _models(record: RunRecord) -> Listing:
    largest = sorted(record.models, key=lambda model: (model["shadow"], -model["documents"]))
    # The ranking has these models' quality. Here it would leave out the documents they skipped.
    ranked = record.ranking.models if record.ranking and record.ranking.side_by_side else []
    if ranked:
        largest = [model for model in largest if model["model_version"] != NONE]
    shown = [(model_title(*Model.of(model)), model) for model in largest[:_MODELS_SHOWN]]
    rows, remarks = [], []
    live = [name for name, model in shown if not model["shadow"]]
    if not ranked and len(live) == 2 and NONE in live:  # by itself, it would look the better for it
        [name] = {*live} - {NONE}
        shown = [(name, record.headline), *(pair for pair in shown if pair[1]["shadow"])]
        remarks.append(f"Documents with no prediction count as empty answers of {name}.")
    elif not ranked and len(live) > 1:
        shown.insert(0, ("all live", record.headline))
    for name, model in shown:
        if caveat := _caveat(model):
            name = f"{name} {caveat[0]}"
        perfect = model[metrics.PERFECT_RATE.name]
        texts = [number(None if perfect is None else 1 - perfect, ".1%")]
        texts += [number(model["q"], ".4f"), _margin(model), number(model["f1"], ".4f")]
        if ranked and Model.of(model) in ranked:
            texts = [NOTHING] * len(texts)
        texts.insert(1, number(model[metrics.SILENT_ERROR_RATE.name], ".1%"))
        texts += [number(model[metric.name], ".1%") for metric in _SHARES]
        rows.append([words(name), count(model["documents"]), *map(Cell, texts)])
    if len(largest) > _MODELS_SHOWN:
        remarks.append(f"and {len(largest) - _MODELS_SHOWN:,} more, in the `quality` table")
    remarks += dict.fromkeys(filter(None, (_caveat(model) for _, model in shown)))
    headings = ["Model", "Documents", "Flawed", metrics.SILENT_ERROR_RATE.heading]
    headings += ["Q", "±95%", "F1", *(metric.heading for metric in _SHARES)]
    title = "On the documents that each model answered" if record.ranking else ""
    if ranked:
        by_heading = (dict(zip(headings, row, strict=True)) for row in rows)
        return Listing.of(by_heading, title=title, remarks=remarks)
    return Listing(headings, rows, title, remarks)


def _caveat(model: Row) -> str:
    """Return what limits a model's figures. Its first character marks the model's row."""
    if model["labels_copied"]:
        return _COPIED
    if model["provisional"]:
        return _REWEIGHTED if model["reweighted"] else _PROVISIONAL
    return _BIASED if model["labels_representative"] is False else ""


def _margin(model: Row) -> str:
    if model["q_low"] is None or model["q_high"] is None:
        return NOTHING
    margin = (model["q_high"] - model["q_low"]) / 2
    if margin < 0.0001:
        return "<0.0001"
    return f"~{margin:.4f}" if model["intervals_approximate"] else f"{margin:.4f}"


def _alerts(alerts: list[Row]) -> list[str]:
    ids = (f" (alert {alert['alert_id']})" if alert.get("alert_id") else "" for alert in alerts)
    return [f"{a['date']}: {a['message']}{name}" for a, name in zip(alerts, ids, strict=True)]


def _notes(record: RunRecord) -> list[str]:
    notes = [*record.notes, *(notice["message"] for notice in record.notices)]
    no_confidence = [m for m in record.models if m["precision"] is not None and m["ece"] is None]
    if names := [model_title(*Model.of(model)) for model in no_confidence[:_LINES_SHOWN]]:
        notes.append(
            f"No confidence was found for model {', '.join(names)}, "
            "so nothing is automated. If it has another name, `docscore init` maps it."
        )
    if record.updated_days:
        notes.append(f"Monitoring was brought up to date for {_describe(record.updated_days)} too.")
    if not all(finding["casts_doubt"] for finding in record.guidance):
        notes.append("The report and the `guidance` table say what would improve the model.")
    return notes
