"""Running every rule over a day's sums."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pyarrow as pa

from ...core.batch import Batch
from ...core.fields import NONE, Field, Row
from ...schema import sums as kinds
from ...schema.declaration import FIELD_KEYS, MODEL_KEYS
from ...schema.tables import GUIDANCE
from ...settings.models import Settings
from ...stats.group_by import add_up, find_rows, numbers
from ...store.sums import Sums
from ..copies import holds_copies
from ..curves import curves_of, representative
from ..late_labels import late_changes
from ..suggestion_sample import sampled
from .findings import Finding, ModelSums
from .label_rules import COPIED, label_findings, unscored_findings
from .model_rules import model_findings
from .setup_rules import setup_findings

_MODEL_AND_FIELD = (*MODEL_KEYS, *FIELD_KEYS)

GUIDANCE_KINDS = (
    kinds.DOCUMENT_SUMS,
    kinds.THRESHOLD_SUMS,
    kinds.FIELD_SUMS,
    kinds.FIELD_CALIBRATION_SUMS,
    kinds.CONFUSION_SUMS,
    kinds.SUGGESTION_SUMS,
    kinds.DISAGREEMENT_SUMS,
    kinds.COPY_SUMS,
    kinds.LATE_SUMS,
)


def guidance_table(
    sums: Sums,
    settings: Settings,
    training: Mapping[Field, int] | None = None,
    unscored: Mapping[Field, int] | None = None,
    doubts: Iterable[str] = (),
) -> pa.Table:
    """Return the findings, with those that cast doubt first.

    `training` is from `count_fields`, `unscored` from the plan of the reading, and `doubts` are
    about the input.
    """
    models = list(_models(sums.only(*GUIDANCE_KINDS).without_slices()))
    # Models may share their labels, so these counts are not added up.
    labeled: Counter[Field] = Counter()
    for model in models:
        labeled |= Counter({field: row["labeled_values"] for field, row in model.fields.items()})

    of_labels = label_findings(labeled, +Counter(training), settings)
    rows = [_row(finding, None) for finding in (*of_labels, *unscored_findings(unscored or {}))]
    rows += [_row(Finding("input", doubt, casts_doubt=True), None) for doubt in doubts]
    rows += [_row(COPIED, None)] if holds_copies(sums) else []
    for model in models:
        if model.version != NONE:
            findings = (*setup_findings(model, labeled, settings), *model_findings(model))
            rows += [_row(finding, model) for finding in findings]
    rows.sort(key=lambda row: (not row["casts_doubt"], *(str(row[k] or "") for k in GUIDANCE.key)))
    return pa.Table.from_pylist(rows, GUIDANCE.schema)


def count_fields(labels: Iterable[Batch]) -> Counter[Field]:
    """Count the values of each field in batches of training labels."""
    counts: Counter[Field] = Counter()
    for batch in labels:
        cells = batch.cells.cells
        values = np.bincount(cells["field"][cells["length"] > 0], minlength=len(batch.fields))
        counts += Counter(
            dict(zip((field.shown for field in batch.fields), values.tolist(), strict=True))
        )
    return counts


def _models(sums: Sums) -> Iterator[ModelSums]:
    documents, curve = sums[kinds.DOCUMENT_SUMS], sums[kinds.THRESHOLD_SUMS]
    owner = find_rows(curve, documents, MODEL_KEYS)
    verdicts = representative(curves_of(curve, owner, len(documents)))
    binned = sums[kinds.FIELD_CALIBRATION_SUMS]
    binned = binned.filter(numbers(binned, "bin") >= 0)
    measures = kinds.FIELD_CALIBRATION_SUMS.measure_names
    confidences = _by_model(add_up(binned, _MODEL_AND_FIELD, measures))
    fields, confusion = _by_model(sums[kinds.FIELD_SUMS]), _by_model(sums[kinds.CONFUSION_SUMS])
    tried = sums[kinds.SUGGESTION_SUMS].filter(sampled(sums[kinds.SUGGESTION_SUMS]))
    suggestion_rows = _by_model(add_up(tried, (*_MODEL_AND_FIELD, "mend"), ["unweighted_count"]))
    disagreements = _by_model(sums[kinds.DISAGREEMENT_SUMS])
    late = late_changes(sums)
    for number, totals in enumerate(documents.to_pylist()):
        key = (totals["model_version"], totals["shadow"])
        suggestions: dict[Field, dict[str, int]] = defaultdict(dict)
        for row in suggestion_rows[key]:
            suggestions[_field(row)][row["mend"]] = row["unweighted_count"]
        yield ModelSums(
            *key,
            documents=totals,
            fields={_field(row): row for row in fields[key]},
            confidences={_field(row): row for row in confidences[key]},
            confusion={
                (_field(row, "predicted_field"), _field(row, "true_field")): row
                for row in confusion[key]
                if NONE not in (row["predicted_field"], row["true_field"])
            },
            suggestions=suggestions,
            other_slices={row["field"]: row["labeled"] for row in disagreements[key]},
            representative=verdicts[number] != 0,
            late_days=int(late["late_days"][number]),
            uncorrected_days=int(late["uncorrected_days"][number]),
        )


def _by_model(table: pa.Table) -> dict[tuple[str, bool], list[Row]]:
    rows = defaultdict(list)
    for row in table.to_pylist():
        rows[row["model_version"], row["shadow"]].append(row)
    return rows


def _field(row: Row, column: str = "field") -> Field:
    return Field(row["section"], row[column])


def _row(finding: Finding, model: ModelSums | None) -> Row:
    return {
        "model_version": model and model.version,
        "shadow": model is not None and model.shadow,
        "rule": finding.rule,
        "section": finding.field and finding.field.section,
        "field": finding.field and finding.field.name,
        "other_field": finding.other_field and finding.other_field.name,
        "casts_doubt": finding.casts_doubt,
        "message": finding.message,
    }
