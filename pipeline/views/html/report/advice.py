"""A day's guidance, sorted so that a rule with many findings does not bury the others."""

from datetime import date
from typing import NamedTuple

from docscore.transforms.core.fields import Model
from docscore.transforms.schema.summaries import GUIDANCE
from docscore.transforms.store.tables import Store

from ...formatting import model_title

_MOST_OF_A_RULE = 100


class Advice(NamedTuple):
    doubts: dict[str, list[str]]  # messages by rule
    remedies: dict[str, list[str]]
    praise: dict[str, list[str]]


def advice_of(store: Store, day: date) -> Advice:
    rows = store.rows(GUIDANCE, [day]).to_pylist()
    models = {model_title(*Model.of(row)) for row in rows if row["model_version"] is not None}
    advice = Advice({}, {}, {})
    for row in sorted(rows, key=lambda row: (row["model_version"] is None, row["shadow"])):
        kind = advice.praise if row["rule"] == "handled_well" else advice.remedies
        messages = (advice.doubts if row["casts_doubt"] else kind).setdefault(row["rule"], [])
        named = len(models) > 1 and row["model_version"] is not None
        prefix = f"Model {model_title(*Model.of(row))}: " if named else ""
        if len(messages) < _MOST_OF_A_RULE:
            messages.append(prefix + row["message"])
    return advice
