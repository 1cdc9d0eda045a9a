"""These fail when Arrow changes the undocumented class that `parquet_reader.py` relies on."""

import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from docscore.transforms.read.sources.parquet_reader import (
    STREAM_BYTES,
    arrow_schema,
    check_footer,
    parse_footer,
    read_row_group,
)
from docscore.transforms.read.sources.source import Split

ROWS = pa.table({"id": [1, 2, 3], "cell": [{"value": "a", "confidence": 0.5}] * 3})


@pytest.fixture
def data():
    file = io.BytesIO()
    pq.write_table(ROWS, file, row_group_size=2)
    return file.getvalue()


def footer_of(data):
    return parse_footer(data[-8 - int.from_bytes(data[-8:-4], "little") :])


def test_a_footer_is_read_and_checked_without_the_rest_of_its_file(data):
    footer = footer_of(data)
    check_footer(footer, len(data))
    assert (footer.num_row_groups, arrow_schema(footer)) == (2, ROWS.schema)


def test_the_check_refuses_columns_that_lie_beyond_the_end_of_the_file(data):
    with pytest.raises(OSError, match=r"(?i)invalid column metadata"):
        check_footer(footer_of(data), 10)


@pytest.mark.parametrize("size", [1, STREAM_BYTES + 1])
def test_leaves_are_chosen_by_position_and_can_stay_dictionaries(data, size):
    split = Split(number=0, rows=2, size=size, dictionaries=(1,))
    batches = list(read_row_group(pa.BufferReader(data), footer_of(data), split, [1], 1))
    assert [batch.to_pylist() for batch in batches] == [[{"cell": {"value": "a"}}]] * 2
    assert pa.types.is_dictionary(batches[0]["cell"].type[0].type)
