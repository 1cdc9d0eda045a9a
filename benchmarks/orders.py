"""Seeded orders and a model's reading of them, written as Parquet.

An order has 8 header fields and a long-tailed count of five-field rows (mean 6, mean square 79).
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

FIRST_DAY = datetime(2026, 3, 2, tzinfo=UTC)
ROW_GROUP = 25_000
FILE = 100_000

_WORDS = """steel brass nylon copper hex flange socket washer bolt screw nut bearing valve gasket
hose clamp cable relay sensor bracket hinge spring filter seal pump motor coupling pipe elbow
galvanised stainless heavy light black white small large coated threaded sealed"""


@dataclass(frozen=True)
class Shape:
    layout: str = "documents"  # or "values", or "maps"
    model: str = "v1"
    wrong: float = 0.02
    shuffled: bool = False  # the order of the predicted rows
    german: bool = False  # the spelling of numbers and dates
    days: int = 7
    partitioned: bool = False  # predictions in a `date=` folder per day
    customers: int = 40
    skewed: bool = False  # one customer sends most orders
    extra_fields: int = 0
    description_words: int = 3
    rows: int | None = None  # a fixed count, in place of the long tail
    identical_rows: bool = False
    taxes: bool = False  # a second table, and a third within each row
    first_id: int = 0
    seed: int = 0


def write_orders(folder, documents, shape=None):
    """Write `ground_truth/` and `predictions/` below `folder`, and return both paths."""
    shape = shape or Shape()
    truth_folder, prediction_folder = Path(folder, "ground_truth"), Path(folder, "predictions")
    per_file = min(FILE, -(-documents // shape.days)) if shape.partitioned else FILE
    for start in range(0, documents, per_file):
        numbers = np.arange(start, min(start + per_file, documents))
        day = numbers * shape.days // documents
        if shape.partitioned:
            day[:] = day[len(day) // 2]
        rng = np.random.default_rng(shape.seed + start)
        truth, predictions = make_orders(rng, numbers + shape.first_id, day, shape)
        partition = f"date={(FIRST_DAY + timedelta(int(day[0]))).date()}" * shape.partitioned
        name = f"part-{start + shape.first_id:09d}.parquet"
        for table, path in (
            (truth, truth_folder / name),
            (predictions, prediction_folder / partition / name),
        ):
            path.parent.mkdir(parents=True, exist_ok=True)
            group = ROW_GROUP * len(table) // len(numbers)
            pq.write_table(table, path, compression="snappy", row_group_size=group)
    return str(truth_folder), str(prediction_folder)


def make_orders(rng, numbers, day, shape):
    count = len(numbers)
    lengths = np.clip(np.rint(rng.lognormal(1.395, 0.888, count)), 1, 400).astype(np.int64)
    if shape.rows is not None:
        lengths[:] = shape.rows
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    owner = np.repeat(np.arange(count), lengths)
    header, rows = _header(rng, count, shape), _rows(rng, len(owner), shape)
    if shape.identical_rows:
        rows = {name: values.take(offsets[owner]) for name, values in rows.items()}
    order = np.lexsort((rng.random(len(owner)), owner)) if shape.shuffled else np.arange(len(owner))
    read_header = {name: _read(rng, values, shape) for name, values in header.items()}
    read_rows = {name: _read(rng, values.take(order), shape) for name, values in rows.items()}

    ids = {"document_id": _text("order-", pc.utf8_lpad(_text(numbers), 9, "0"))}
    customer = rng.integers(shape.customers, size=count)
    if shape.skewed:
        customer[rng.random(count) < 0.9] = 0
    seconds = int(FIRST_DAY.timestamp()) + day * 86_400 + rng.integers(86_400, size=count)
    about = {
        "processed_at": pa.array(seconds * 1_000_000, pa.timestamp("us", "UTC")),
        "model_version": pa.repeat(shape.model, count),
        "customer": _text("customer-", customer),
    }
    lay_out = _value_rows if shape.layout == "values" else _document_rows
    about = ids | about
    if shape.taxes:
        rows["taxes"], read_taxes = _taxes(rng, len(owner), shape)
        read_rows["taxes"] = read_taxes.take(order)
        ids["tax_lines"], about["tax_lines"] = _taxes(rng, count, shape)
    return (
        lay_out(ids, header, rows, offsets, shape),
        lay_out(about, read_header, read_rows, offsets, shape),
    )


def _text(*parts):
    texts = [part if isinstance(part, str) else pa.array(part).cast(pa.string()) for part in parts]
    return pc.binary_join_element_wise(*texts, "")


def _phrases(rng, count, words):
    vocabulary = pa.array(_WORDS.split())
    picks = [vocabulary.take(rng.integers(len(vocabulary), size=count)) for _ in range(words)]
    return pc.binary_join_element_wise(*picks, " ")


def _money(cents, shape):
    fraction = pc.utf8_lpad(_text(cents % 100), 2, "0")
    if not shape.german:
        return _text(cents // 100, ".", fraction)
    grouped = _text(cents // 100_000, ".", pc.utf8_lpad(_text(cents // 100 % 1000), 3, "0"))
    return _text(pc.if_else(cents >= 100_000, grouped, _text(cents // 100)), ",", fraction)


def _dates(rng, count, shape):
    spelling = "%d.%m.%Y" if shape.german else "%Y-%m-%d"
    year = pa.array([(FIRST_DAY + timedelta(n)).strftime(spelling) for n in range(365)])
    return year.take(rng.integers(365, size=count))


def _header(rng, count, shape):
    companies = _text(_phrases(rng, 5_000, 2), " Ltd")
    streets = _text(rng.integers(1, 300, 20_000), " ", _phrases(rng, 20_000, 2), " Road")
    return {
        "order_number": _text("PO-", rng.integers(10**6, 10**7, count)),
        "order_date": _dates(rng, count, shape),
        "delivery_date": _dates(rng, count, shape),
        "buyer": companies.take(rng.integers(len(companies), size=count)),
        "supplier": companies.take(rng.integers(len(companies), size=count)),
        "address": streets.take(rng.integers(len(streets), size=count)),
        "currency": pa.array(["EUR", "USD", "GBP"]).take(rng.integers(3, size=count)),
        "total": _money(rng.integers(1_000, 5_000_000, count), shape),
    } | {f"note_{n}": _text("N", rng.integers(1000, size=count)) for n in range(shape.extra_fields)}


def _rows(rng, count, shape):
    products = 50_000
    catalogue = _phrases(rng, products, shape.description_words)
    product = rng.integers(products, size=count)
    return {
        "article": _text("A-", product + 100_000),
        "description": _text(catalogue.take(product), " M", product % 97),
        "quantity": _text(rng.geometric(0.1, count)),
        "unit": pa.array(["pcs", "kg", "m", "box"]).take(rng.integers(4, size=count)),
        "price": _money(rng.integers(10, 200_000, count), shape),
    }


def _taxes(rng, count, shape):
    """For each of `count` parents, one to three rows of two fields: as labelled, and as read."""
    offsets = np.concatenate([[0], np.cumsum(rng.integers(1, 4, count))])
    true = {
        "rate": pa.array(["0", "7", "19"]).take(rng.integers(3, size=offsets[-1])),
        "amount": _money(rng.integers(10, 20_000, offsets[-1]), shape),
    }
    sides = true, {name: _read(rng, values, shape) for name, values in true.items()}
    rows = (pa.StructArray.from_arrays(list(side.values()), list(side)) for side in sides)
    return [pa.ListArray.from_arrays(offsets, side) for side in rows]


def _read(rng, values, shape):
    """What a model makes of the values: some get a wrong first character and a lower confidence."""
    wrong = rng.random(len(values)) < shape.wrong
    misread = pc.if_else(pc.starts_with(values.filter(wrong), "7"), "1", "7")
    misread = _text(misread, pc.utf8_slice_codeunits(values.filter(wrong), 1))
    confidence = 1 - 0.25 * rng.random(len(values)) ** 8
    confidence[wrong] = rng.beta(4, 2.5, wrong.sum())
    cells = [pc.replace_with_mask(values, wrong, misread), pa.array(confidence.astype(np.float32))]
    return pa.StructArray.from_arrays(cells, ["value", "confidence"])


def _interleave(columns):
    """The names and the cells of every group, one group after another."""
    width, count = len(columns), len(next(iter(columns.values())))
    order = np.arange(width * count).reshape(width, count).T.ravel()
    names = pa.array(list(columns)).take(np.tile(np.arange(width), count))
    return names, pa.concat_arrays(list(columns.values())).take(order)


def _document_rows(about, header, rows, offsets, shape):
    def groups(columns):
        if shape.layout != "maps":
            return pa.StructArray.from_arrays(list(columns.values()), list(columns))
        names, cells = _interleave(columns)
        return pa.MapArray.from_arrays(np.arange(0, len(names) + 1, len(columns)), names, cells)

    line_items = pa.ListArray.from_arrays(offsets, groups(rows))
    return pa.table(about | {"header": groups(header), "line_items": line_items})


def _value_rows(about, header, rows, offsets, shape):
    count = len(offsets) - 1
    row_owner = np.repeat(np.arange(count), np.diff(offsets))
    owner = np.concatenate([np.arange(count).repeat(len(header)), row_owner.repeat(len(rows))])
    position = (np.arange(len(row_owner)) - offsets[row_owner]).repeat(len(rows))
    line_item = np.concatenate([np.full(count * len(header), -1), position])
    (header_names, header_cells), (row_names, row_cells) = _interleave(header), _interleave(rows)
    order = np.argsort(owner, kind="stable")
    cells = pa.concat_arrays([header_cells, row_cells]).take(order)
    columns = {name: values.take(owner[order]) for name, values in about.items()}
    columns["line_item"] = pa.array(line_item[order], pa.int32(), mask=line_item[order] < 0)
    columns["field"] = pa.concat_arrays([header_names, row_names]).take(order)
    if pa.types.is_struct(cells.type):
        return pa.table(columns | {name: cells.field(name) for name in ("value", "confidence")})
    return pa.table(columns | {"value": cells})
