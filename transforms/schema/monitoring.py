"""The tables that compare a day with earlier ones."""

from .declaration import COUNT, DATE, FIELD, MODEL, NUMBER, SLICE, TEXT, Column, Table

OK, DRIFTING, SUSPECT, NOTE = TESTED = "ok", "drift", "suspect", "note"
HOLIDAY = "holiday"
TOO_FEW_DOCUMENTS = "too_few_documents"
TOO_LITTLE_HISTORY = "too_little_history"
SETTINGS_CHANGED = "settings_changed"

_PLACE = (
    Column("model_version", TEXT, "The model; `all` for signals of the live traffic as a whole."),
    MODEL[1],
    *SLICE,
    Column("signal", TEXT, "What is compared, such as `q`, `f1`, `presence` or `volume`."),
    *FIELD,
)
_TODAY = Column("today", NUMBER, "The day's value, or that of the days which the test pools.")
_REFERENCE = Column("reference", NUMBER, "The value over the reference days.")
_EFFECT = Column("effect", NUMBER, "`today` − `reference`.")

DRIFT = Table(
    "drift",
    "One row per model, slice and signal. Fields are listed for the whole. A slice lists those "
    "that are behind an alert or a note, and the one with the most confident errors.",
    tuple(column.name for column in _PLACE),
    (
        *_PLACE,
        Column(
            "status",
            TEXT,
            f"`{OK}`, `{DRIFTING}`, `{SUSPECT}` (evidence is adding up), `{NOTE}` (a change that "
            f"is no alert), or why there was no test: `{HOLIDAY}`, `{TOO_FEW_DOCUMENTS}`, "
            f"`{TOO_LITTLE_HISTORY}` or `{SETTINGS_CHANGED}`.",
        ),
        Column("documents", NUMBER, "The effective number of documents behind `today`."),
        _TODAY,
        _REFERENCE,
        _EFFECT,
        Column("mix_effect", NUMBER, "The part of `effect` that the mix of slices explains."),
        Column("within_effect", NUMBER, "The rest of `effect`, which is what is tested."),
        Column("adjusted_p_value", NUMBER, "Corrected for all of the model's tests that day."),
        Column("detectable_change", NUMBER, "The smallest change that alerts 4 times in 5."),
        Column("reference_days", COUNT, "How many days the reference holds."),
        Column("reference_model", TEXT, "The model that served most on the last of them."),
        Column("alert_id", TEXT, "The alert that this row is, or lately was, a part of."),
        Column("alert_first_day", DATE, "That alert's first day, if this row is a cause of it."),
        Column("last_drift_day", DATE, "That cause's last day of drift, or before recovery."),
        Column("held_from", DATE, "From here to the alert's end, no day enters its reference."),
    ),
)

ALERTS = Table(
    "alerts",
    "One row per incident that is open on the day, with the signal that explains most of it.",
    ("alert_id",),
    (
        Column("alert_id", TEXT, "The same on every day of the incident, and in every run."),
        Column("first_day", DATE, "When the incident began."),
        Column("last_drift_day", DATE, "The last day on which the change was clear."),
        *_PLACE,
        _TODAY,
        _REFERENCE,
        _EFFECT,
        Column("adjusted_p_value", NUMBER, "The signal's lowest, over the whole and the slices."),
        Column("message", TEXT, "What changed, where and by how much."),
    ),
)
