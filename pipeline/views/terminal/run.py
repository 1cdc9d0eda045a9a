"""What a person reads at the end of a run."""

from collections.abc import Sequence
from datetime import date

from rich.console import Console
from rich.table import Table

from docscore.transforms import storage
from docscore.transforms.store.records import Row, RunRecord
from docscore.transforms.store.tables import report_path

from .console import console, printable

_LINES_SHOWN = 10
_MODELS_SHOWN = 20


def print_summary(record: RunRecord) -> None:
    out = console()
    seconds = (record.finished_at - record.started_at).total_seconds()
    out.print(f"Scored {_describe(list(record.days))} in {seconds:.1f} s.", style="bold")
    out.print(_counts(record))
    out.print()
    _print_models(out, record)
    doubts = [finding for finding in record.guidance if finding["casts_doubt"]]
    _print_list(out, "Check before you trust these figures", _findings(doubts), "yellow")
    _print_list(out, "New alerts", _alerts(record.new_alerts[::-1]), "red")
    new = {alert.get("alert_id") for alert in record.new_alerts}
    going_on = [alert for alert in record.alerts if alert["alert_id"] not in new]
    _print_list(out, "Alerts reported before", _alerts(going_on), "yellow")
    _print_list(out, "Notes", _notes(record), "", limit=None)
    out.print()
    if record.status == "dry_run":
        out.print(printable(f"Dry run: nothing was written to {record.output}"))
        return
    out.print(printable(f"Tables  {record.output}"))
    if storage.exists(report_path(record.output)):
        out.print(printable(f"Report  {report_path(record.output)}"))


def _describe(days: Sequence[date]) -> str:
    return str(days[0]) if len(days) == 1 else f"{len(days):,} days, {days[0]} to {days[-1]},"


def _counts(record: RunRecord) -> str:
    counts = record.counts
    parts = [f"{counts.labeled:,} labelled", f"{counts.documents - counts.labeled:,} unlabelled"]
    if counts.no_prediction:
        parts[0] += f" ({counts.no_prediction:,} with no prediction)"
    unit = ", once per model" if len(record.models) - bool(counts.no_prediction) > 1 else ""
    return f"Documents{unit}: {', '.join(parts)}, {counts.rejected:,} rejected."


def _print_models(out: Console, record: RunRecord) -> None:
    largest = sorted(record.models, key=lambda model: (model["shadow"], -model["documents"]))
    rows = [(_model_name(model), model) for model in largest[:_MODELS_SHOWN]]
    if sum(not model["shadow"] for model in record.models) > 1:
        rows.insert(0, ("all live", record.headline))
    table = Table(box=None, pad_edge=False)
    table.add_column("Model", overflow="fold")
    for title in (
        "Documents",
        "Q",
        "±95%",
        "F1",
        "Automated",
        "Silent\nerrors",
        "Safely\nautomated",
    ):
        table.add_column(title, justify="right", no_wrap=True)
    for name, model in rows:
        table.add_row(
            printable(name) + " *" * (model["labels_representative"] is False),
            f"{model['documents']:,}",
            _figure(model["q"], ".4f"),
            _margin(model),
            _figure(model["f1"], ".4f"),
            *(
                _figure(model[rate], ".1%")
                for rate in ("automation_rate", "silent_error_rate", "safe_automation_rate")
            ),
        )
    out.print(table)
    if len(largest) > _MODELS_SHOWN:
        out.print(f"and {len(largest) - _MODELS_SHOWN:,} more, in the `quality` table")
    if any(model["labels_representative"] is False for _, model in rows):
        out.print("* The labels are not a fair sample: figures are for reviewed documents only.")


def _model_name(model: Row) -> str:
    return str(model["model_version"]) + " (shadow)" * bool(model["shadow"])


def _margin(model: Row) -> str:
    if model["q_low"] is None or model["q_high"] is None:
        return "-"
    margin = (model["q_high"] - model["q_low"]) / 2
    if margin < 0.0001:
        return "<0.0001"
    return f"{'~' * bool(model['intervals_approximate'])}{margin:.4f}"


def _figure(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def _findings(guidance: list[Row]) -> list[str]:
    return list(dict.fromkeys(finding["message"] for finding in guidance))


def _alerts(alerts: list[Row]) -> list[str]:
    return [f"{alert['date']}: {alert['message']}" for alert in alerts]


def _notes(record: RunRecord) -> list[str]:
    notes = [*record.notes, *(notice["message"] for notice in record.notices)]
    unsure = [m for m in record.models if m["precision"] is not None and m["ece"] is None]
    if unsure:
        notes.append(
            f"No confidence was found for {', '.join(map(_model_name, unsure[:_LINES_SHOWN]))}, "
            "so nothing is automated. If it has another name, `docscore init` maps it."
        )
    if record.updated_days:
        notes.append(f"Monitoring was brought up to date for {_describe(record.updated_days)} too.")
    if not all(finding["casts_doubt"] for finding in record.guidance):
        notes.append("The report and the `guidance` table say what would improve the model.")
    return notes


def _print_list(
    out: Console, title: str, lines: list[str], colour: str, limit: int | None = _LINES_SHOWN
) -> None:
    if lines:
        out.print()
        out.print(title, style=f"bold {colour}")
        for line in lines[:limit]:
            out.print(f"- {printable(line)}")
        if limit is not None and len(lines) > limit:
            out.print(f"- and {len(lines) - limit:,} more; --json lists them all")
