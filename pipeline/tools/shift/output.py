"""The output folder: `pages/SHIFT/` and `ground_truth/SHIFT/`, and a record of what they hold.

A run touches only files named `docscore-NNNNN.parquet`. It writes them to a staging folder, and
moves them into place once all are there.
"""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from docscore.transforms import storage
from docscore.transforms.core.errors import DocscoreError, UsageError
from docscore.transforms.core.fields import Row

from .copies import ORIGINAL
from .kinds import Shift

PAGES, GROUND_TRUTH = "pages", "ground_truth"

_RECORD = "_docscore-shift.json"
_STAGING = "_docscore-shift-staging"
_SHIFTED_FILE = re.compile(rf"(?:{PAGES}|{GROUND_TRUTH})/([^/]+)/docscore-\d{{5}}\.parquet")
_COUNTS = ("documents", "changed_documents", "words", "changed_words")


class Part(NamedTuple):
    """What one bucket wrote of one shift."""

    shift: str
    moves: tuple[tuple[str, str], ...]
    counts: tuple[int, ...]  # _COUNTS
    digest: int  # of the source pages; those of all buckets add up


@dataclass(frozen=True)
class Output:
    folder: str
    run: str = ""
    add: bool = False  # keep the shifts of earlier runs

    def path(self, side: str, shift: str, bucket: int) -> str:
        return storage.join(self.folder, side, shift, f"docscore-{bucket:05}.parquet")

    def draft(self, name: str) -> str:
        return storage.join(self.folder, _STAGING, self.run, name)

    def shift_of(self, path: str) -> str | None:
        """Return the shift whose copies the file holds, or None if no run wrote it."""
        found = _SHIFTED_FILE.fullmatch(path.replace("\\", "/"), len(self.folder.rstrip("/")) + 1)
        return found[1] if found and path.startswith(self.folder) else None

    def files(self, side: str) -> list[str]:
        return [file.path for file in storage.list_files(storage.join(self.folder, side))]

    def record(self) -> Row | None:
        try:
            record: Row = json.loads(storage.read_bytes(storage.join(self.folder, _RECORD)))
        except (FileNotFoundError, ValueError):
            return None
        return record

    def check(self, *, moving: bool) -> None:
        if storage.exists(self.folder):
            raise UsageError(f"--output {self.folder} is a file. Name a folder.")
        record = self.record()
        if moving and not any(row["kind"] == "shuffle" for row in (record or {}).get("shifts", ())):
            raise UsageError(
                f"{self.folder} holds no shuffled copies. The shift move is added to the output "
                "in which --shift shuffle made the copies that your model read."
            )
        if self.add and record is None and any(map(self.shift_of, self.files(PAGES))):
            raise UsageError(f"The last run into {self.folder} was cut off. Repeat it first.")

    def publish(self, parts: Sequence[Part], shifts: Sequence[Shift], seed: int) -> None:
        """Move the staged files into place. Old ones go first, so that no copy is there twice."""
        earlier = self.record() or {}
        if earlier.get("run") == self.run:
            return  # a retried bundle
        digest = f"{sum(part.digest for part in parts if part.shift == ORIGINAL) % 2**64:016x}"
        kept = self._kept(earlier, digest, {ORIGINAL, *(shift.name for shift in shifts)})
        rows = [*kept, *(_row(shift, seed, parts) for shift in shifts)]
        moves = [move for part in parts for move in part.moves]

        record_path = storage.join(self.folder, _RECORD)
        storage.move(record_path, self.draft("old-record"))
        targets = {target for _, target in moves}
        names = {row["shift"] for row in kept}
        old = [path for side in (PAGES, GROUND_TRUTH) for path in self.files(side)]
        stale = [p for p in old if self.shift_of(p) not in (None, *names) and p not in targets]
        for number, path in enumerate(stale):
            storage.move(path, self.draft(f"old-{number}"))
        for source, target in moves:
            storage.move(source, target)
        if lost := next((target for target in targets if not storage.exists(target)), None):
            raise DocscoreError(f"{lost} went missing. Is another run using this output?")
        _delete_if_empty({path.rpartition("/")[0] for path in stale})

        documents = sum(part.counts[0] for part in parts if part.shift == ORIGINAL)
        record = {"run": self.run, "digest": digest, "documents": documents, "shifts": rows}
        storage.write_bytes(record_path, json.dumps(record, indent=2).encode())
        storage.delete_folder(storage.join(self.folder, _STAGING))

    def _kept(self, earlier: Row, digest: str, made: set[str]) -> list[Row]:
        if not (self.add and earlier):
            return []
        if earlier["digest"] != digest:
            raise UsageError(
                f"{self.folder} holds copies of other pages, so nothing was added. "
                "Give the same pages, --images and --class-field as before, or start afresh."
            )
        return [row for row in earlier["shifts"] if row["shift"] not in made]

    def discard(self) -> None:
        storage.delete_folder(self.draft("").rstrip("/"))
        _delete_if_empty([storage.join(self.folder, _STAGING)])


def _row(shift: Shift, seed: int, parts: Sequence[Part]) -> Row:
    counts = [part.counts for part in parts if part.shift == shift.name]
    totals = map(sum, zip(*counts, strict=True))
    described = {"shift": shift.name, "kind": shift.kind, "strength": shift.strength, "seed": seed}
    return described | dict(zip(_COUNTS, totals, strict=True))


def _delete_if_empty(folders: Iterable[str]) -> None:
    for folder in folders:
        if not storage.list_names(folder):
            storage.delete_folder(folder)
