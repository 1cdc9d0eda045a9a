import json
import uuid
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pytest

from docscore.transforms.core.batch import RECORD
from docscore.transforms.core.days import Days, today
from docscore.transforms.core.errors import UsageError
from docscore.transforms.read.scalars import hash_ids
from docscore.transforms.settings.models import Settings
from tests.builders import read_tables
from tests.transforms.read.inputs import (
    DAY,
    NOON,
    ONE_DAY,
    PLAIN,
    Inputs,
    column,
    labelled,
    predicted,
    records_of,
    write,
)

NEXT_DAY = DAY + timedelta(1)
LATE = NOON.replace(hour=23, minute=30)


def documents(**columns):
    count = len(next(iter(columns.values())))
    return {"document_id": range(count), "header": [{"total": "1"}] * count, **columns}


@pytest.mark.parametrize(
    "ids",
    [
        pa.array([17, None]),
        pa.array([17, None], pa.uint8()),
        pa.array([17.0, float("nan")]),
        pa.array([17.0, None], pa.float32()),
        pa.array([Decimal("17.000000000"), None]),
        pa.array([" 17", " "]),
        pa.array(["17", ""], pa.large_string()),
        pa.array(["17", None], pa.string_view()),
        pa.array([b"17", None]),
        pa.array(["17", None]).dictionary_encode(),
    ],
    ids=lambda ids: str(ids.type),
)
def test_an_id_is_its_text_whatever_its_type(tmp_path, ids):
    found, missing = predicted(tmp_path, documents(document_id=ids))
    assert (found["document_id"], found["reason"]) == ("17", None)
    assert (missing["document_id"], missing["reason"]) == (None, "no `document_id`")
    assert not missing["cells"]


def test_ids_keep_their_zeros_fractions_and_uuids(tmp_path):
    key = uuid.UUID(int=2**127 + 5)
    for given, text in [
        *(("007", "007"), (1.5, "1.5"), (1e15, "1" + "0" * 15), (key, str(key))),
        *((Decimal("100"), "100"), (Decimal("0.000000000"), "0"), (Decimal("10.50"), "10.5")),
    ]:
        assert predicted(tmp_path, documents(document_id=[given]))[0]["document_id"] == text


@pytest.mark.parametrize("ids", [[2.0**53], pa.array([2.0**24], pa.float32()), [b"\xff"]], ids=str)
def test_an_id_that_has_lost_digits_or_is_not_text_is_rejected(tmp_path, ids):
    [record] = predicted(tmp_path, documents(document_id=ids))
    assert record["document_id"] is None and "`document_id` is not UTF-8" in record["reason"]


def test_hashes_are_fixed_and_spread_sequential_ids_evenly():
    assert hash_ids(pa.array([7, None])).tolist() == hash_ids(pa.array(["7", ""])).tolist()
    assert hash_ids(pa.array(["x", "7"])[1:]).tolist() == [0xCF48FFA9F52BA797]
    counts = np.bincount((hash_ids(pa.array(range(0, 64_000 * 64, 64))) % 64).astype(int))
    assert counts.min() > 850 and counts.max() < 1150


@pytest.mark.parametrize(
    "times",
    [
        pa.array([LATE]),
        pa.array([LATE.replace(tzinfo=None)], pa.timestamp("ms")),
        pa.array([LATE], pa.timestamp("ns", "America/New_York")),
        pa.array(["2026-03-02T23:30:00Z"]),
        pa.array(["2026-03-02 23:30"]),
        pa.array(["2026-03-02 23:30:00.000000001 UTC"]),
        pa.array(["2026-03-03T05:00:00+05:30"]).dictionary_encode(),
        pa.array([b"20260302T233000Z"]),
    ],
    ids=lambda times: f"{times.type} {times[0]}",
)
def test_half_past_eleven_utc_is_the_next_day_in_berlin(tmp_path, times):
    [berlin] = predicted(tmp_path, documents(processed_at=times), timezone="Europe/Berlin")
    [utc] = predicted(tmp_path, documents(processed_at=times))
    assert (utc["day"], berlin["day"]) == (DAY, NEXT_DAY)
    assert berlin["timestamp"] == LATE.timestamp() * 1e6


@pytest.mark.parametrize("given", [DAY, "2026-03-02"])
def test_a_plain_date_is_that_day_in_every_zone(tmp_path, given):
    data = documents(processed_at=[given])
    assert predicted(tmp_path, data, timezone="America/Los_Angeles", days=ONE_DAY)[0]["day"] == DAY


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/Santiago", "Pacific/Kiritimati"])
def test_days_agree_with_zoneinfo_through_clock_changes(tmp_path, zone):
    times = [datetime(2040, 1, 1, tzinfo=UTC) + timedelta(minutes=90 * n) for n in range(5840)]
    days = column(predicted(tmp_path, documents(processed_at=times), timezone=zone), "day")
    assert days == [time.astimezone(ZoneInfo(zone)).date() for time in times]


def test_undatable_predictions_are_rejected_whatever_the_days(tmp_path):
    times = ["2026-03-02", "2026-03-02T01:00Z", "2026-03-09", None, "03/02/2026", "9999-12-31"]
    records = predicted(tmp_path, documents(processed_at=times), days=ONE_DAY)
    assert column(records, "document_id") == [*"01345"]
    assert column(records, "day") == [DAY, DAY, None, None, None]
    assert [reason and reason[:21] for reason in column(records, "reason")] == [
        *(None, None, "no `processed_at`", "`processed_at` is not", "`processed_at` is not")
    ]


def test_an_int96_timestamp_in_the_year_9999_is_never_read_as_1816(tmp_path):
    times = pa.array([datetime(9999, 12, 31), NOON.replace(tzinfo=None)])
    data = documents(processed_at=times, header=[{"due": time} for time in times.to_pylist()[::-1]])
    path = write(tmp_path / "spark", data, use_deprecated_int96_timestamps=True, store_schema=False)
    placeholder, real = predicted(tmp_path, path)
    assert placeholder["day"] is None and "1900-2999" in placeholder["reason"]
    assert (real["day"], real["cells"]) == (DAY, [("due", -1, "9999-12-31", None)])


def test_a_date_folder_dates_predictions_that_have_no_time_of_their_own(tmp_path):
    write(tmp_path / "in/date=2026-03-02/a", documents(date=["2020-01-01"]))
    write(tmp_path / "in/date=2026-03-02 00%3A00%3A00/b", documents(processed_at=[None, LATE]))
    write(tmp_path / "in/date=soon/c", documents(document_id=[5]))
    folder = tmp_path / "in"
    inputs = Inputs(tmp_path, folder, folder, timezone="Europe/Berlin")
    assert column(inputs.predictions(), "day") == [DAY, NEXT_DAY, DAY, None]
    assert column(inputs.labels(), "day") == [None, NEXT_DAY, None, None]


@pytest.mark.parametrize("days", [Days(), ONE_DAY])
def test_undated_predictions_put_both_sides_on_one_day(tmp_path, days):
    truth = documents(processed_at=[date(2020, 1, 1)])
    inputs = Inputs(tmp_path, truth, documents(model_version=[None]), days)
    day = DAY if days.bounded else today("UTC")
    assert column(inputs.labels() + inputs.predictions(), "day") == [day, day]
    assert inputs.plan.prediction_tasks[0].dating.fixed_day


def test_undated_predictions_cannot_be_spread_over_several_days(tmp_path):
    with pytest.raises(UsageError, match="Give one --date"):
        Inputs(tmp_path, predictions=documents(shadow=[True]), days=Days(DAY, NEXT_DAY))


def test_labels_are_never_dropped_by_day_and_are_ordered_by_labeled_at(tmp_path):
    data = documents(processed_at=[date(2020, 1, 1), None, None], labeled_at=[str(NOON), None, "?"])
    old, undated, bad = labelled(tmp_path, data, days=ONE_DAY)
    assert (old["day"], old["timestamp"]) == (date(2020, 1, 1), NOON.timestamp() * 1e6)
    assert (undated["day"], undated["timestamp"], undated["reason"]) == (None, None, None)
    assert "`labeled_at`" in bad["reason"] and old["model_version"] is None


def test_undated_labels_are_noted(tmp_path):
    plan = Inputs(tmp_path, documents(sample_weight=[1])).plan
    assert not plan.labels_dated and "crashes go unseen" in plan.notes[0]


@pytest.mark.parametrize(
    "given", [[True, False, None], [1, 0, None], [1.0, 0.0, float("nan")], ["True", "no", ""]]
)
def test_booleans_as_writers_spell_them(tmp_path, given):
    records = predicted(tmp_path, documents(shadow=given, auto_processed=given))
    assert column(records, "shadow") == [True, False, False]
    assert column(records, "auto_processed") == [True, False, None]
    assert column(records, "reason") == [None] * 3


def test_an_unknown_boolean_is_rejected(tmp_path):
    [record] = predicted(tmp_path, documents(shadow=["maybe"]))
    assert record["reason"] == "`shadow` is neither true nor false"


def test_weights_must_be_positive(tmp_path):
    weights = [2.5, None, float("nan"), 0, -1, float("inf")]
    records = labelled(tmp_path, documents(sample_weight=weights))
    assert column(records, "sample_weight")[:3] == [2.5, None, None]
    assert [bool(reason) for reason in column(records, "reason")] == [False] * 3 + [True] * 3


def test_models_and_slices_are_text_and_may_be_folder_keys(tmp_path):
    data = documents(model_version=[2.0, None], Tier=[1.0, float("nan")], scanned=[True, None])
    write(tmp_path / "p/customer=A%2FB/a", data)
    write(tmp_path / "p/customer=__HIVE_DEFAULT_PARTITION__/a", documents(document_id=[9]))
    records = predicted(tmp_path, tmp_path / "p", slices=["customer", ["tier", "scanned"]])
    assert column(records, "model_version") == ["2", "default", "default"]
    assert column(records, "slice:customer") == ["A/B", "A/B", None]
    assert column(records, "slice:tier") == ["1", None, None]
    assert column(records, "slice:scanned") == ["true", None, None]


@pytest.mark.parametrize(
    "given",
    [
        ["Line_Items", "sum", None, "header.sum", "a.b"],
        '["line_items", "sum", "header.sum", "a.b"]',
        "['line_items', 'sum', 'header.sum', 'a.b']",
        "line_items, sum,header.sum,a.b",
    ],
)
def test_labeled_fields_are_renamed_and_sorted(tmp_path, given):
    data = documents(labeled_fields=[given, None])
    named, every = labelled(tmp_path, data, ground_truth={"fields": {"total": "sum"}})
    assert json.loads(named["labeled_fields"]) == ["a.b", "header.total", "line_items", "total"]
    assert every["labeled_fields"] is None


def test_an_empty_list_of_labeled_fields_checks_nothing(tmp_path):
    records = labelled(tmp_path, documents(labeled_fields=[[], None]))
    assert column(records, "labeled_fields") == ["[]", None]


@pytest.mark.parametrize("rows", [slice(0, 4), slice(1, 3), slice(0, 0)], ids=str)
def test_a_table_in_memory_reads_as_its_file_does(tmp_path, rows):
    kind = pa.list_(pa.map_(pa.string(), pa.string()))
    maps = pa.array([[[("a", "1")]], [], None, [[("b", "2")]]], kind)
    data = documents(processed_at=[NOON, NOON, NOON + timedelta(1), NOON], line_items=maps)
    table = pa.concat_tables([pa.table(data)[:2], pa.table(data)[2:]])[rows]
    settings, other = Settings(), pa.Table.from_pylist(PLAIN).schema
    _, batches = read_tables(other.empty_table(), table, settings, ONE_DAY)
    assert all(batch.records.schema.types[: len(RECORD)] == RECORD.types for batch in batches)
    found = [record for batch in batches for record in records_of(batch)]
    assert found == [r | {"file": 0} for r in predicted(tmp_path, table, days=ONE_DAY)]
