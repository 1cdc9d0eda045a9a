"""What publishing promises, checked in the same way on local disk and on Cloud Storage."""

import random
import signal

from docscore.transforms import storage
from tests.transforms.publish.faults import Child, list_changes, signal_at
from tests.transforms.publish.nights import (
    assert_same_tables,
    day,
    labels,
    predictions,
    scratch_files,
)

RESCORE = ("--date", day(1), "--lookback", 1)
NEXT_NIGHT = ("--date", day(-1))


def is_commit(change):
    return change.startswith("os.link") or "ifGenerationMatch=0" in change


def is_move(change):
    return change.startswith("os.rename") or "/moveTo/" in change


class Rescoring:
    """Two stored days, and corrected labels and more documents with which to replace them."""

    def __init__(self, nights):
        self.nights = nights
        nights.write(labels(6) + labels(6, 1), predictions(8) + predictions(8, 1))
        nights.run()
        self._files, self.old = nights.files(), nights.tables()
        nights.write(
            labels(9, total="7") + labels(9, 1, total="7"),
            predictions(3, -1) + predictions(11) + predictions(11, 1),
        )
        self.changes = list_changes(nights.arguments(*RESCORE))
        self.new = nights.tables()
        [self.commit] = (n for n, change in enumerate(self.changes) if is_commit(change))
        assert self.old.keys() == self.new.keys()

    def start(self, before_change):
        storage.delete_folder(self.nights.output)
        for name, data in self._files.items():
            with storage.open_output(f"{self.nights.output}/{name}") as file:
                file.write(data)
        return Child(self.nights.arguments(*RESCORE), before_change)

    def points(self, each_side, seed=0):
        """Around the commit, amid the moves, and a seeded choice before and after the commit."""
        before, after = range(self.commit), range(self.commit + 2, len(self.changes))
        choose = random.Random(seed).sample
        chosen = (n for side in (before, after) for n in choose(side, min(each_side, len(side))))
        moves = [n for n, change in enumerate(self.changes) if is_move(change) and n > self.commit]
        return sorted({self.commit, self.commit + 1, moves[len(moves) // 2], *chosen})

    def check_whole_then_repaired(self):
        """Gives how many files had been replaced when the run ended."""
        committed = storage.exists(f"{self.nights.output}/_runs/000002.json")
        found = self.nights.tables()
        assert found.keys() == self.old.keys()
        for name, rows in found.items():
            assert rows == self.old[name] or (committed and rows == self.new[name]), name

        self.nights.run(*NEXT_NIGHT)  # another day, so scoring again is not what mends these
        repaired, expected = self.nights.tables(), self.new if committed else self.old
        unmonitored = [n for n in expected if not n.startswith(("drift", "alerts", "quality"))]
        assert_same_tables(*({n: side[n] for n in unmonitored} for side in (repaired, expected)))
        for on in (0, 1):
            [quality] = self.nights.rows("quality", on)
            assert (quality["documents"], quality["labeled"]) == ((11, 9) if committed else (8, 6))
        assert not self.nights.leftovers()
        assert not scratch_files()
        return sum(rows != self.old[name] for name, rows in found.items())


def check_kills(nights, each_side):
    rescoring = Rescoring(nights)
    replaced = set()
    for point in rescoring.points(each_side):
        exit_code, log = rescoring.start(signal_at(point)).wait()
        assert exit_code == -signal.SIGKILL, (rescoring.changes[point], log)
        replaced.add(rescoring.check_whole_then_repaired())
    changed = sum(rows != rescoring.old[name] for name, rows in rescoring.new.items())
    assert any(0 < count < changed for count in replaced), "no kill fell between two moves"


def check_race(nights):
    """One run is held just before a change while a second runs from start to end."""
    rescoring = Rescoring(nights)
    for point in (rescoring.commit // 2, rescoring.commit, rescoring.commit + 3):
        nights.write(labels(9, total="7") + labels(9, 1, total="7"))
        held = rescoring.start(signal_at(point, signal.SIGSTOP)).wait_until_paused()
        try:
            nights.write(labels(10) + labels(10, 1))
            nights.run(*RESCORE)
            published = nights.tables()
            assert len(scratch_files()) == 2  # the held run's folder and lock were left alone
        finally:
            exit_code, log = held.resume()
        if point <= rescoring.commit:
            assert (exit_code, "Another run published" in log) == (1, True), log
        else:
            assert exit_code == 0, log
        assert nights.tables() == published
        assert nights.rows("quality")[0]["labeled"] == 10
        assert not nights.leftovers()
