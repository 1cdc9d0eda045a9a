"""Which of a table's current data files an input's path stands for."""

from collections.abc import Callable

from ...core.errors import UsageError
from .snapshot import DataFile, Snapshot, Table, using_library
from .table_roots import current_metadata


def read_snapshot(table: Table, metadata_file: str | None = None) -> Snapshot:
    """Import the format's library only now, since it is slow to load and may be absent."""
    with using_library(table):
        if table.format == "delta":
            from . import delta

            return delta.read_snapshot(table)
        from . import iceberg

        chosen, notes = (metadata_file, []) if metadata_file else current_metadata(table)
        snapshot = iceberg.read_snapshot(table, chosen)
        return snapshot._replace(notes=[*notes, *snapshot.notes])


def choose_files(table: Table, location: str, matches: Callable[[str], bool]) -> Snapshot:
    """Return the part of the snapshot that a path means.

    A table moves rows between the files of a partition as it likes. So a part must be whole
    partitions, or one file that is asked for by name.
    """
    snapshot = read_snapshot(table)
    if matches(table.root):
        return snapshot
    chosen: list[DataFile] = []
    others: list[DataFile] = []
    for file in snapshot.files:
        (chosen if matches(file.path) else others).append(file)
    if not others and chosen:
        return snapshot
    if not chosen:
        problem = "none of the current data files"
    elif chosen[0].path != location and _splits_partition(chosen, others):
        problem = "only some of the files that may hold a partition's rows"
    else:
        note = (
            f"{location} is {len(chosen):,} of the {len(snapshot.files):,} data files of {table}."
        )
        return Snapshot(chosen, [*snapshot.notes, note])
    raise UsageError(f"{location} matches {problem} of {table}. Give {table.root} instead.")


def _splits_partition(chosen: list[DataFile], others: list[DataFile]) -> bool:
    """Files from before a change of partitioning may hold rows of any partition."""
    inside, outside = ({(*f.partition.items(),) for f in files} for files in (chosen, others))
    return bool(inside & outside) or len({(*f.partition,) for f in (*chosen, *others)}) > 1
