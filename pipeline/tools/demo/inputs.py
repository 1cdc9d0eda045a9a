"""The demo's folder and inputs: generated orders, what the models read, and an audit's labels."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from docscore.transforms import storage
from docscore.transforms.core import segments
from docscore.transforms.core.arrays import Array
from docscore.transforms.core.errors import UsageError

from . import story

_ORDERS_BY_WEEKDAY = np.array([1150, 1250, 1200, 1200, 1100, 420, 350])
_PRODUCTS = [
    f"{part} {size} {material}"
    for part in ("Hex bolt", "Flange nut", "Washer", "Hose clamp", "Ball valve", "Pipe elbow")
    for size in ("6 mm", "8 mm", "12 mm", "20 mm")
    for material in ("brass", "galvanised", "stainless")
]
_SITES = [f"{place} {n}" for place in ("Main depot, gate", "Warehouse, dock") for n in range(1, 9)]

_MARKER = ".docscore-demo"

_MISREAD = {story.OLD_MODEL: 0.013, story.NEW_MODEL: 0.0095}  # of the values
_LOOK_ALIKES = str.maketrans("0123456789", "8778968136")
_UNANSWERED, _GARBLED = 0.002, 0.001  # of the orders
_AUDITED, _HEADER_ONLY = 0.6, 0.1
_MEAN_HOURS_TO_LABEL = 14


@dataclass(frozen=True)
class Orders:
    ids: pa.Array
    processed_at: Array  # datetime64[s]
    customer: Array  # a position in story.CUSTOMERS
    header: dict[str, pa.Array]
    line_items: dict[str, pa.Array]
    row_counts: Array

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def day(self) -> Array:
        return self.processed_at.astype("datetime64[D]")


def make_orders(rng: np.random.Generator) -> Orders:
    days = np.arange(np.datetime64(story.FIRST_DAY), np.datetime64(story.LAST_DAY) + 1)
    weekday = (story.FIRST_DAY.weekday() + np.arange(len(days))) % 7
    day = days.repeat(rng.poisson(_ORDERS_BY_WEEKDAY[weekday]))
    count = len(day)
    shares = [share for share, _ in story.CUSTOMERS.values()]

    row_counts = rng.geometric(0.35, count)
    product = rng.integers(len(_PRODUCTS), size=row_counts.sum())
    quantity = rng.choice([1, 2, 5, 10, 20, 50, 100, 250], len(product))
    cents = rng.integers(15, 4_000, len(_PRODUCTS))[product]
    ordered = day - rng.integers(3, size=count)
    return Orders(
        ids=_numbered("order-", 100_001 + np.arange(count)),
        processed_at=np.sort(day + rng.integers(6 * 3600, 20 * 3600, count).astype("m8[s]")),
        customer=rng.choice(len(shares), count, p=shares),
        header={
            "order_number": _numbered("PO-", rng.integers(10**6, 10**7, count)),
            "order_date": pa.array(ordered).cast(pa.string()),
            "delivery_date": pa.array(ordered + rng.integers(3, 45, count)).cast(pa.string()),
            "ship_to": pa.array(_SITES).take(rng.integers(len(_SITES), size=count)),
            "total": _money(np.add.reduceat(quantity * cents, segments.offsets(row_counts)[:-1])),
        },
        line_items={
            "article": _numbered("A-", 40_100 + 7 * product),
            "description": pa.array(_PRODUCTS).take(product),
            "quantity": _numbered("", quantity),
            "unit_price": _money(cents),
        },
        row_counts=row_counts,
    )


def _numbered(prefix: str, numbers: Array) -> pa.Array:
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")


def _money(cents: Array) -> pa.Array:
    fraction = pc.utf8_lpad(_numbered("", cents % 100), 2, "0")
    return pc.binary_join_element_wise(_numbered("", cents // 100), fraction, ".")


@dataclass(frozen=True)
class DemoFolder:
    ground_truth: Path
    predictions: Path
    settings: Path
    tables: Path


def claim_folder(location: str) -> DemoFolder:
    if storage.is_remote(location) or not location.strip():
        raise UsageError("The demo needs a local folder for --output.")
    root = Path(location).expanduser()
    taken = root.exists() and (not root.is_dir() or any(root.iterdir()))
    if taken and not (root / _MARKER).is_file():
        raise UsageError(
            f"{location} is already there, and the demo did not make it. "
            "Name a new or empty folder with --output."
        )
    root.mkdir(parents=True, exist_ok=True)
    (root / _MARKER).write_text("`docscore demo` made this folder and may write to it again.\n")
    names = ("ground_truth", "predictions", "docscore.toml", "tables")
    return DemoFolder(*(root / name for name in names))


def write_inputs(ground_truth: Path, predictions: Path, seed: int = 0) -> None:
    rng = np.random.default_rng(seed)
    orders = make_orders(rng)
    answered = rng.random(len(orders)) >= _UNANSWERED
    released = orders.day >= np.datetime64(story.RELEASE_DAY)
    tried = orders.day >= np.datetime64(story.SHADOW_DAY)
    old = _predictions(rng, orders, story.OLD_MODEL, shadow=np.zeros_like(released))
    new = _predictions(rng, orders, story.NEW_MODEL, shadow=~released)
    for path, rows in {
        ground_truth / "audit.parquet": _labels(rng, orders),
        predictions / f"{story.OLD_MODEL}.parquet": old.filter(answered & ~released),
        predictions / f"{story.NEW_MODEL}.parquet": new.filter(answered & tried),
    }.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(rows, path)


def _labels(rng: np.random.Generator, orders: Orders) -> pa.Table:
    """Label a random sample. Some labels cover only the header; the newest have yet to arrive."""
    wait = rng.exponential(_MEAN_HOURS_TO_LABEL * 3600, len(orders)).astype("m8[s]")
    labeled_at = orders.processed_at + wait
    run_at = np.datetime64(story.LAST_DAY) + np.timedelta64(24 + 5, "h")
    header_only = rng.random(len(orders)) < _HEADER_ONLY
    checked = pa.array([["header", "line_items"], ["header"]]).take(header_only.astype(int))
    labels = _documents(
        orders, orders.header, orders.line_items, labeled_at=labeled_at, labeled_fields=checked
    )
    return labels.filter((rng.random(len(orders)) < _AUDITED) & (labeled_at < run_at))


def _predictions(rng: np.random.Generator, orders: Orders, model: str, shadow: Array) -> pa.Table:
    difficulty = np.array([factor for _, factor in story.CUSTOMERS.values()])[orders.customer]
    scan = rng.gamma(0.5, 2, len(orders))  # most errors come from a few poor scans
    risk = _MISREAD[model] * difficulty * scan
    header = {name: _read(rng, values, risk) for name, values in orders.header.items()}
    row_risk = risk.repeat(orders.row_counts)
    line_items = {name: _read(rng, values, row_risk) for name, values in orders.line_items.items()}
    swapped = rng.random(len(row_risk)) < row_risk / 20
    for name, other in (("quantity", "unit_price"), ("unit_price", "quantity")):
        mixed_up = _cells(orders.line_items[other], rng.beta(5, 4, len(swapped)))
        line_items[name] = pc.if_else(swapped, mixed_up, line_items[name])

    affected = (
        (orders.customer == list(story.CUSTOMERS).index(story.INCIDENT_CUSTOMER))
        & (orders.day >= np.datetime64(story.INCIDENT_DAY))
        & (rng.random(len(orders)) < 0.55)
    )
    mistaken = _cells(orders.header[story.MISTAKEN_FIELD], rng.beta(7, 2.5, len(orders)))
    header[story.INCIDENT_FIELD] = pc.if_else(affected, mistaken, header[story.INCIDENT_FIELD])
    # A confidence in percent gets its document rejected.
    garbled = _cells(orders.header["total"], np.full(len(orders), 97.0))
    header["total"] = pc.if_else(rng.random(len(orders)) < _GARBLED, garbled, header["total"])
    version = pa.repeat(model, len(orders))
    return _documents(orders, header, line_items, model_version=version, shadow=shadow)


def _read(rng: np.random.Generator, values: pa.Array, risk: Array) -> pa.Array:
    """Return a model's cells. It is wrong a little more often than its confidence says."""
    count = len(values)
    doubtful = rng.random(count) < 2.5 * risk
    doubt = np.where(doubtful, rng.beta(2, 4, count), rng.beta(0.4, 300, count))
    wrong = rng.random(count) < doubt * np.where(doubtful, 1.15, 0.4)
    misread = [_misread(rng, text) for text in values.filter(wrong).to_pylist()]
    return _cells(pc.replace_with_mask(values, wrong, pa.array(misread, pa.string())), 1 - doubt)


def _misread(rng: np.random.Generator, text: str) -> str | None:
    """Return the text with one digit replaced by a similar one, or now and then None."""
    if rng.random() < 0.01:
        return None
    digits = [position for position, character in enumerate(text) if character.isdigit()]
    at = digits[rng.integers(len(digits))]
    return text[:at] + text[at].translate(_LOOK_ALIKES) + text[at + 1 :]


def _cells(values: pa.Array, confidences: Array) -> pa.Array:
    return pa.StructArray.from_arrays([values, confidences.round(4)], ["value", "confidence"])


def _documents(
    orders: Orders, header: dict[str, pa.Array], line_items: dict[str, pa.Array], **more: object
) -> pa.Table:
    rows = pa.table(line_items).to_struct_array().combine_chunks()
    return pa.table(
        {
            "document_id": orders.ids,
            "processed_at": orders.processed_at,
            "customer": pa.array(list(story.CUSTOMERS)).take(orders.customer),
            **more,
            "header": pa.table(header).to_struct_array(),
            "line_items": pa.ListArray.from_arrays(segments.offsets(orders.row_counts), rows),
        }
    )
