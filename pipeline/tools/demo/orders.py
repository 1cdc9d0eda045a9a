"""Random purchase orders with their true values."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docscore.transforms.core import segments
from docscore.transforms.core.arrays import Array

from . import story

_ORDERS_BY_WEEKDAY = np.array([1150, 1250, 1200, 1200, 1100, 420, 350])
_PRODUCTS = [
    f"{part} {size} {material}"
    for part in ("Hex bolt", "Flange nut", "Washer", "Hose clamp", "Ball valve", "Pipe elbow")
    for size in ("6 mm", "8 mm", "12 mm", "20 mm")
    for material in ("brass", "galvanised", "stainless")
]
_SITES = [f"{place} {n}" for place in ("Main depot, gate", "Warehouse, dock") for n in range(1, 9)]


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
