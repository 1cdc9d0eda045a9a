"""The documents on which the candidate lost most."""

import numpy as np
import pyarrow.compute as pc

from docscore.transforms.core.arrays import Array
from docscore.transforms.schema.metrics import corrections

from .checks import reported
from .result import Loss
from .sample import Sample

LISTED = 10


def worst_documents(sample: Sample) -> list[Loss]:
    """Rank by the Q lost and then by the corrections added, which decide where there is no Q."""
    rows, answered = sample.rows, sample.arms[1].answered
    before, after = (arm.columns for arm in sample.arms)
    edits = corrections(before), corrections(after)
    lost, added = np.nan_to_num(before["q"] - after["q"]).round(9), edits[1] - edits[0]
    worse = ((lost > 0) | ((lost == 0) & (added > 0))) & (sample.arms[0].weight > 0)

    def top(places: Array, count: int) -> Array:
        if len(places) > count:
            places = places[lost[places] >= np.partition(lost[places], -count)[-count]]
        # Ties go by id, so that the order of the stored rows cannot matter.
        by_id = pc.rank(rows.ids.take(before["document"][places])).to_numpy()
        return places[np.lexsort((by_id, -added[places], -lost[places]))[:count]]

    # Missing answers would fill the list, though they show little of what went wrong.
    misread = top(np.flatnonzero(worse & answered), LISTED)
    missed = top(np.flatnonzero(worse & ~answered), max(LISTED // 2, LISTED - len(misread)))
    return [
        Loss(
            document_id=rows.ids[before["document"][n]].as_py(),
            date=rows.days[after["day"][n]],
            answered=bool(answered[n]),
            baseline_q=reported(before["q"][n]),
            candidate_q=reported(after["q"][n]),
            baseline_corrections=int(edits[0][n]),
            candidate_corrections=int(edits[1][n]),
        )
        for n in top(np.concatenate([missed, misread]), LISTED)
    ]
