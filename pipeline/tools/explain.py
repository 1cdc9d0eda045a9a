"""Finding one document in the inputs and scoring it."""

from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.compute as pc

from docscore.transforms.core.batch import Batch
from docscore.transforms.core.days import Days
from docscore.transforms.core.errors import DocscoreError
from docscore.transforms.core.hashing import hash_texts
from docscore.transforms.join.joined import join
from docscore.transforms.read.plan import plan_inputs
from docscore.transforms.read.selection import IdFilter
from docscore.transforms.read.tasks import ReadTask, read_task
from docscore.transforms.score.explanation import DocumentScore, explain
from docscore.transforms.settings.models import Settings


def explain_document(
    document_id: str,
    ground_truth: str,
    predictions: str,
    settings: Settings,
    days: Days,
    model: str | None = None,
) -> list[DocumentScore]:
    """Return the document's score for each model version and day."""
    inputs = plan_inputs(ground_truth, predictions, settings, days)
    only = IdFilter(hash_texts(pa.array([document_id])))

    def find(task: ReadTask) -> list[Batch]:
        return [
            batch.take(pc.indices_nonzero(pc.equal(batch.records["document_id"], document_id)))
            for batch in read_task(task, settings, days, only)
        ]

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        sides = (inputs.label_tasks, inputs.prediction_tasks)
        searches = [pool.map(find, tasks) for tasks in sides]
        truth, predicted = ([b for found in side for b in found if len(b)] for side in searches)
    joined = join(truth, predicted, settings, days, inputs.files, inputs.labeled_paths)
    scores = explain(joined, settings)
    if chosen := [score for score in scores if model in (None, score.model_version)]:
        return chosen
    for reject in joined.rejects.to_pylist():
        if model is None or reject["model_version"] in (model, None):
            raise DocscoreError(
                f"Document {document_id!r} in {reject['file']} is rejected: {reject['reason']}"
            )
    if scores:
        models = ", ".join(sorted({repr(score.model_version) for score in scores}))
        raise DocscoreError(f"Document {document_id!r} was predicted only by {models}.")
    when = f" on {days.last}" if days.bounded else ""
    found = "has a label but no prediction" if truth else "has neither a label nor a prediction"
    raise DocscoreError(f"Document {document_id!r} {found}{when}.")
