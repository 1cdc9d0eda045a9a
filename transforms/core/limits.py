"""The largest input that docscore accepts. Together they bound a document's time and memory."""

from .errors import UsageError

MAX_LINE_ITEMS = 5_000
MAX_VALUES = 100_000
MAX_PAIRS_IN_FIELD = 25_000_000
MAX_REPEATED_PAIRS = 50_000_000  # over all fields; each needs an assignment within its groups
MAX_CHARACTER_PAIRS = 10**11
MAX_VALUE_CHARACTERS = 100_000
MAX_DOCUMENT_BYTES = 16 << 20  # of its values' text
MAX_SAMPLE_WEIGHT = 1e9  # sums of its third power must stay finite and precise
MAX_SLICE_VALUES = 10_000
MAX_FIELDS = 10_000
MAX_NESTING = 32  # objects and lists within each other
MAX_PARSED_BYTES = 256 << 20  # of one JSON value, one line or one workbook, once unpacked
MAX_SHEET_CELLS = 10_000_000  # of a sheet in a workbook
MAX_EXPANSION = 200  # how much larger a gzipped file may become, beyond MAX_PARSED_BYTES


TOO_MUCH_TEXT = f"its values hold more than {MAX_DOCUMENT_BYTES >> 20} MiB of text"


def check_field_count(count: int) -> None:
    if count > MAX_FIELDS:
        raise UsageError(
            f"The input has over {MAX_FIELDS:,} distinct field names. "
            "Check that the `field` column, or the keys of the maps, hold names and not values."
        )
