"""Which column holds the document's id on each side."""

import itertools
from collections.abc import Mapping

import pyarrow as pa

from docscore.transforms.core.errors import UsageError
from docscore.transforms.core.fields import Side, side_name
from docscore.transforms.core.text import listed

from .columns import SampledColumn
from .roles import Roles
from .words import SURE, best_named, fit, words

_NEVER_THE_ID = ("model_version", "field", "value", "line_item", "confidence", "start", "end")


def find_ids(roles: Mapping[Side, Roles]) -> None:
    """The pair of columns that is best named and shares the most values."""
    candidates = {side: _id_candidates(own) for side, own in roles.items()}

    def merit(pair: tuple[tuple[SampledColumn, float], ...]) -> float:
        (one, first), (other, second) = pair
        shared = len(one.distinct & other.distinct) / min(len(one.distinct), len(other.distinct))
        return first + second + 3 * shared + (words(one.name) == words(other.name)) / 2

    best = max(itertools.product(*candidates.values()), key=merit)
    for own, (column, _) in zip(roles.values(), best, strict=True):
        if fit(column.name, "document_id") == SURE:
            own.give("document_id", column.name)
        else:
            own.guess("document_id", column.name, "it is the most like an id that both sides share")


def _id_candidates(roles: Roles) -> list[tuple[SampledColumn, float]]:
    if own := roles.columns.get("document_id"):
        if own.nested or not own.distinct:
            raise UsageError(f"`document_id` in the {roles.side} must hold a text or an integer.")
        return [(own, 0)]
    columns = roles.spare(
        lambda column: (
            not column.nested
            and bool(column.distinct)
            and not pa.types.is_temporal(column.values.type)
            and not any(fit(column.name, role) == SURE for role in _NEVER_THE_ID)
            and not roles.has_confidence(column)
        )
    )
    if not columns:
        raise UsageError(
            f"No column of the {side_name(roles.side)} can be a document's id. There are "
            f"{listed([column.name for column in roles.columns.values()])}."
        )
    most = max(len(column.distinct) for column in columns)
    # In value rows, a column with no repeats numbers the rows and not the documents.
    long = best_named("field", roles.columns, SURE) is not None
    merits = [
        _name_merit(column.name)
        - 3 * (len(column.distinct) < min(most / 200, 50) or len(column.distinct) < min(most, 3))
        - 3 * (long and len(column.distinct) == len(column.values) > 1)
        + len(column.distinct) / most
        for column in columns
    ]
    return sorted(zip(columns, merits, strict=True), key=lambda pair: -pair[1])[:8]


def _name_merit(name: str) -> float:
    """`invoice_id` is likelier than `invoice_no`, which the model may have extracted."""
    if fit(name, "document_id") == SURE:
        return 4
    return 3 if words(name)[-1:] in (["id"], ["uuid"], ["guid"]) else 1.5 * fit(name, "document_id")
