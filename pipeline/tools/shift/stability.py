"""Finding the entities that a model read alike on every shuffled copy, which `move` may move."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docscore.transforms import storage
from docscore.transforms.core import segments
from docscore.transforms.core.arrays import Array
from docscore.transforms.core.days import Days
from docscore.transforms.core.errors import UsageError
from docscore.transforms.core.fields import Field
from docscore.transforms.core.hashing import combine, hash_texts
from docscore.transforms.normalize.notation import apply_notation
from docscore.transforms.read.plan import plan_inputs
from docscore.transforms.read.tasks import ReadTask, read_task
from docscore.transforms.settings.models import Settings

from .copies import ORIGINAL, parse_ids
from .output import GROUND_TRUTH, Output
from .pages import Pages, codes


def plan(
    predictions: str, output: Output, settings: Settings, model: str | None
) -> tuple[ReadTask, ...]:
    truth = storage.join(output.folder, GROUND_TRUTH, ORIGINAL)
    tasks = plan_inputs(truth, storage.absolute(predictions), settings, Days()).prediction_tasks
    if not any(len(rows) for task in tasks for rows in read_attempts(task, settings, model)):
        raise UsageError(
            f"{predictions} holds no prediction{f' of {model!r}' if model else ''} on a shuffled "
            "copy. Your model must keep each copy's `document_id`, such as 7~shift~shuffle~1."
        )
    return tasks


def read_attempts(
    task: ReadTask, settings: Settings, model: str | None
) -> Iterator[pa.RecordBatch]:
    """Yield hashes of what was predicted on shuffled copies. An attempt is one model's answer to
    one copy; it has a row per value, and one with a `text` of 0 to say that it was made."""
    for batch in read_task(task, settings.model_copy(update={"override": ()}), Days()):
        sources, shifts, _ = parse_ids(batch.records["document_id"])
        wanted = pc.starts_with(shifts, "shuffle")
        if model is not None:
            wanted = pc.and_(wanted, pc.equal(batch.records["model_version"], model))
        kept = pc.indices_nonzero(wanted)
        if not len(kept):
            continue
        batch, sources = batch.take(kept), sources.take(kept)
        if reasons := batch.records["reason"].drop_null():
            raise UsageError(f"A prediction on a shuffled copy cannot be used: {reasons[0]}")
        attempts = hash_texts(batch.records["document_id"])
        for name in ("model_version", "day"):
            attempts = combine(attempts, hash_texts(batch.records[name].cast(pa.string())))
        records, cells = np.arange(len(batch)), batch.cells
        rows = np.append(records, np.repeat(records, np.diff(cells.first)))
        names = hash_texts(pa.array([field.name for field in batch.fields], pa.string()))
        nothing = np.zeros(len(batch), np.uint64)
        yield pa.record_batch(
            {
                "source": hash_texts(sources)[rows],
                "attempt": attempts[rows],
                "text": np.append(nothing, hash_texts(cells.texts.cast(pa.string()))),
                "field": np.append(nothing, names[cells.cells["field"]]),
            }
        )


def stable_entities(pages: Pages, attempts: Sequence[pa.RecordBatch], settings: Settings) -> Array:
    """Return a mask of the stable entities: their document has two or more attempts, and all of
    them found the entity's text under its true field, or under the very same other ones."""
    leads = pages.entities.leads
    if not attempts:
        return np.zeros(len(leads), bool)
    source, attempt, text, field = (column.to_numpy() for column in pa.concat_batches(attempts))
    _, once = np.unique(attempt, return_index=True)
    documents, tries = np.unique(source[once], return_counts=True)

    # A finding is a text under a field of a document. Count it in each attempt.
    texts = combine(source, text)
    findings = combine(texts, field)
    order = np.lexsort((attempt, findings))
    starts = segments.equal_starts(findings[order], attempt[order])
    times, rows = np.diff(starts, append=len(order)), order[starts]
    starts = segments.equal_starts(findings[rows])
    present, rows = np.diff(starts, append=len(rows)), rows[starts]
    everywhere = (present == tries[np.searchsorted(documents, source[rows])]) & (present > 1)
    fewest = np.minimum.reduceat(times, starts) * everywhere
    steady = fewest == np.maximum.reduceat(times, starts)

    entity_sources = hash_texts(pages.ids)[pages.page_of_word[leads]]
    entity_texts = combine(entity_sources, _hash_values(pages, settings))
    expected = combine(entity_texts, hash_texts(pages.fields.take(leads).fill_null("")))
    _, twins, needed = np.unique(expected, return_inverse=True, return_counts=True)
    place = np.searchsorted(findings[rows], expected).clip(max=len(rows) - 1)
    always_right = (findings[rows][place] == expected) & (fewest[place] >= needed[twins])
    always_same = np.isin(entity_texts, texts[rows]) & ~np.isin(entity_texts, texts[rows][~steady])
    return np.asarray(always_right | always_same)


def _hash_values(pages: Pages, settings: Settings) -> Array:
    """Hash each entity's text, normalized as the reader would a prediction of its field."""
    leads, texts = pages.entities.leads, pages.entities.texts(pages.content.texts)
    in_row = codes(pages.line_items)[leads] >= 0
    kinds = 2 * codes(pages.fields)[leads] + in_row
    hashes = np.zeros(len(leads), np.uint64)
    for kind in np.unique(kinds):
        alike = np.flatnonzero(kinds == kind)
        name = pages.fields[leads[alike[0]]].as_py() or ""
        rule = settings.rule(Field("line_items" if in_row[alike[0]] else "header", name))
        normalized = apply_notation(
            texts.take(alike), rule.notation, settings.locale_of("predictions")
        )
        hashes[alike] = hash_texts(normalized)
    return hashes
