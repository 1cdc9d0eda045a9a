"""The views behind the Superset dashboard: daily sums for every model and slice at once.

The dashboard's filters need them all in one place. Its metrics choose rows that do not overlap.
"""

from collections.abc import Iterator, Sequence

from docscore.transforms.schema.summaries import QUALITY
from docscore.transforms.schema.table import MODEL, SLICE, TEXT, Column

from .dialects import DAY, Dialect, View
from .subjects import Subject, Term, declared, plain, subjects
from .views import grouped

_SLICE = Term(
    Column("slice", TEXT, "The slice's name and value; `all` for the whole."),
    "CASE WHEN slice_name = 'all' THEN 'all' ELSE slice_name || ': ' || slice_value END",
)
_MODEL = Term(
    Column("model", TEXT, "The model version, marked if it ran as a shadow."),
    "CASE WHEN shadow THEN model_version || ' (shadow)' ELSE model_version END",
)
_KEYS = (*plain(DAY, MODEL[0], SLICE[0]), _SLICE)
_OF_THE_DAY = ("labels_representative", "settings_hash", "window_recommended_threshold")


def dashboard_views(dialect: Dialect) -> Iterator[View]:
    for subject in subjects(dialect):
        if subject.sliced:
            yield _view(dialect, subject.name, subject, _KEYS, ["NOT shadow"])
        if subject.table is QUALITY:
            yield _view(dialect, "models", subject, (*_KEYS, _MODEL), [])


def _view(
    dialect: Dialect, name: str, subject: Subject, keys: Sequence[Term], traffic: Sequence[str]
) -> View:
    keys, sums = [*keys, *subject.keys], list(subject.sums)
    if subject.table is QUALITY:
        sums += declared(QUALITY, **{column: f"MIN({column})" for column in _OF_THE_DAY})
    return View(
        f"dashboard_{name}",
        "For the Superset dashboard. Its rows overlap: in your own queries, use the other views.",
        [term.column for term in (*keys, *sums)],
        grouped(keys, sums, dialect.name(subject.table.name), [*subject.where, *traffic]),
    )
