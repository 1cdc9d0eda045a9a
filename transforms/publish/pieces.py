"""A scored bucket's counts and its pieces of each day's tables, put aside until they are merged."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from .. import storage
from ..aggregate.collect import sum_up
from ..core.arrays import flags
from ..core.batch import COUNTS_AS_EMPTY
from ..core.fields import ALL, Model
from ..core.progress import Step
from ..join.match import Tally
from ..schema.sums import DOCUMENT_SUMS
from ..schema.tables import REJECTS, SUMS
from ..score.scored import Scored
from ..score.tables import document_tables
from ..stats.group_by import split_by
from ..storage.blocks import BlockStore, Handle, to_block
from .job import Job

MODEL_COLUMNS = ("model_version", "shadow", "slice_name", "documents", "labeled", "no_prediction")
_REASONS_KEPT = 20


@dataclass
class DayCounts:
    documents: Counter[Model] = field(default_factory=Counter)
    labeled: Counter[Model] = field(default_factory=Counter)
    no_prediction: int = 0
    rejected: int = 0
    counted_as_empty: int = 0  # of those; they are in the figures, as failures
    reasons: Counter[str] = field(default_factory=Counter)  # the commonest in each bucket
    samples: dict[str, str] = field(default_factory=dict)  # where each reason was first seen

    @property
    def reject_rate(self) -> float:
        return self.rejected / (self.rejected + self.documents.total())

    def add(self, other: "DayCounts") -> None:
        self.documents.update(other.documents)
        self.labeled.update(other.labeled)
        self.no_prediction += other.no_prediction
        self.rejected += other.rejected
        self.counted_as_empty += other.counted_as_empty
        self.reasons.update(other.reasons)
        self.samples = other.samples | self.samples

    def add_models(self, rows: pa.Table) -> None:
        """Count rows of `quality`, or of the sums behind it."""
        rows = rows.select(MODEL_COLUMNS)
        for row in rows.filter(pc.equal(rows["slice_name"], ALL)).to_pylist():
            model = Model.of(row)
            self.documents[model] += row["documents"]
            self.labeled[model] += row["labeled"]
            self.no_prediction += row["no_prediction"]

    def add_rejects(self, rejects: pa.Table) -> None:
        self.rejected += len(rejects)
        self.counted_as_empty += flags(pc.ends_with(rejects["reason"], COUNTS_AS_EMPTY)).sum()
        found = pc.value_counts(rejects["reason"]).sort("descending", by="counts")
        for entry in found[:_REASONS_KEPT].to_pylist():
            reason = entry["values"]
            [row] = rejects.slice(pc.index(rejects["reason"], reason).as_py(), 1).to_pylist()
            self.reasons[reason] += entry["counts"]
            sample = f"document {row['document_id']!r}" if row["document_id"] else "a row"
            self.samples[reason] = f"{sample} in {row['file'] or row['side']}"


def add_all(days: Iterable[DayCounts]) -> DayCounts:
    whole = DayCounts()
    for counts in days:
        whole.add(counts)
    return whole


@dataclass(frozen=True)
class Piece:
    table: str
    day: date | None  # None for rejects that have none
    handle: Handle
    size: int


@dataclass(frozen=True)
class StagedBucket:
    order: tuple[str, ...]  # merging in a fixed order makes reruns agree to the last bit
    tally: Tally
    counts: dict[date | None, DayCounts]
    pieces: tuple[Piece, ...]


def piece_store(job: Job) -> BlockStore:
    """Keep pieces in the workers' scratch folder if they share one, and else with the output."""
    scratch = job.shuffle.folder
    return BlockStore(f"{scratch}-pieces" if scratch else storage.join(job.staging, "pieces"))


def summarise_bucket(scored: Scored, job: Job) -> StagedBucket:
    """Put aside the bucket's rows and sums as a piece for each table and day."""
    counts: dict[date | None, DayCounts] = defaultdict(DayCounts)
    blocks: dict[tuple[str, date | None], pa.Buffer] = {}
    for table, dated_rows in document_tables(scored, job.settings):
        for day, rows in split_by(dated_rows, "date"):
            blocks[table, day] = to_block(rows, None if job.shuffle.folder else "lz4")
            if table == REJECTS.name:
                counts[day].add_rejects(rows)
    for day, sums in sum_up(scored, job.settings).items():
        blocks[SUMS.name, day] = sums.to_ipc()
        counts[day].add_models(sums[DOCUMENT_SUMS])
    job.progress.tick(Step.SCORE)
    handles = piece_store(job).put(blocks)
    pieces = (Piece(*key, handle, len(blocks[key])) for key, handle in handles.items())
    first_ids = [*scored.keys["document_id"][:1], *scored.rejects["document_id"][:1]]
    return StagedBucket(tuple(map(str, first_ids)), scored.tally, dict(counts), tuple(pieces))
