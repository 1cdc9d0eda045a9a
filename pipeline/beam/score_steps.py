"""Scoring, as a Beam step."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import apache_beam as beam

from docscore.transforms.core.batch import Batch
from docscore.transforms.core.days import Days
from docscore.transforms.core.fields import Side
from docscore.transforms.join.joined import Joined, join
from docscore.transforms.score.bucket import score
from docscore.transforms.score.scored import Scored
from docscore.transforms.settings.models import Settings
from docscore.transforms.storage.blocks import BlockStore

from .read_steps import Block


class ScoreBuckets(beam.PTransform):
    """Turns each (bucket, blocks) pair into a `Scored`."""

    def __init__(
        self, settings: Settings, days: Days, store: BlockStore, files: Sequence[str] = ()
    ) -> None:
        super().__init__()
        self._score = _ScoreBucket(settings, days, store, files)

    def expand(self, buckets: Any) -> Any:
        return buckets | beam.ParDo(self._score).with_output_types(Scored)


class _ScoredCoder(beam.coders.Coder):
    """Beam sizes a sample of all elements, by default by pickling them: a whole bucket each."""

    def encode(self, value: Scored) -> bytes:
        return pickle.dumps(value)

    def decode(self, encoded: bytes) -> Any:
        return pickle.loads(encoded)

    def estimate_size(self, value: Scored) -> int:
        return sum(side.cells.nbytes + side.text.nbytes for side in (value.truth, value.predicted))


beam.coders.registry.register_coder(Scored, _ScoredCoder)


class _ScoreBucket(beam.DoFn):
    def __init__(self, settings: Settings, days: Days, store: BlockStore, files: Sequence[str]):
        super().__init__()
        self._settings, self._days, self._store, self._files = settings, days, store, files

    def process(self, bucket: Any) -> Iterator[Any]:
        yield score(self._join(bucket[1]), self._settings)

    def _join(self, blocks: Iterable[Block]) -> Joined:
        sides: dict[Side, list[Batch]] = {"ground_truth": [], "predictions": []}
        for side, handle in blocks:
            sides[side].append(Batch.from_ipc(self._store.get(handle)))
        truth, predicted = sides.values()
        return join(truth, predicted, self._settings, self._days, self._files)
