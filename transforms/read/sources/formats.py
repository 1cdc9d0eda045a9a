"""The file formats, and choosing one by a file's name."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from .parquet import parquet_sources
from .source import InputFile, Source

# Each ending's function takes files and gives a source for each one that has rows.
FORMATS: dict[str, Callable[[Sequence[InputFile]], Iterable[Source]]] = {
    ".parquet": parquet_sources,
}
_DEFAULT = ".parquet"  # many writers give their Parquet files no ending, or their own


def open_files(files: Sequence[InputFile]) -> list[Source]:
    """Return the sources of the files that have rows, in order of path."""
    by_ending: dict[str, list[InputFile]] = defaultdict(list)
    for file in files:
        endings = filter(file.path.lower().endswith, FORMATS)
        by_ending[max(endings, key=len, default=_DEFAULT)].append(file)
    sources = (source for ending, alike in by_ending.items() for source in FORMATS[ending](alike))
    return sorted(sources, key=lambda source: source.file.path)
