"""A pool of orders that the real scorer has scored, with each one's own part of the sums.

Sums add up, so a day of any size is a count of how often each order of the pool occurs in it.
"""

import copy
import functools
import string

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from docscore.transforms.aggregate.collect import sum_up
from docscore.transforms.schema.declaration import GROUP_KEYS
from docscore.transforms.schema.sums import MONITORED_KINDS, REJECT_SUMS
from docscore.transforms.settings.models import Settings
from docscore.transforms.stats.group_by import coded, equals, group_rows, numbers
from docscore.transforms.store.sums import Sums
from tests.builders import DAY, scored

SETTINGS = Settings(slices=("customer",))
KINDS = [kind for kind in MONITORED_KINDS if kind is not REJECT_SUMS]
FAULTY_FIELD = "supplier"

_WORDS, _DIGITS = string.ascii_lowercase + "    ", string.digits
_HEADER = {
    "order_number": (_DIGITS, 7, 10),
    "order_date": (_DIGITS, 8, 8),
    "delivery_date": (_DIGITS, 8, 8),
    "buyer": (_WORDS, 8, 24),
    "supplier": (_WORDS, 8, 24),
    "address": (_WORDS + _DIGITS, 15, 40),
    "currency": (string.ascii_uppercase, 3, 3),
    "total": (_DIGITS, 3, 7),
}
_ROW = {
    "article": (_DIGITS + "AB-", 6, 9),
    "description": (_WORDS, 10, 40),
    "quantity": (_DIGITS, 1, 3),
    "unit": (string.ascii_lowercase, 1, 3),
    "price": (_DIGITS, 3, 6),
}


def _text(rng, alphabet, shortest, longest):
    picks = rng.integers(len(alphabet), size=rng.integers(shortest, longest + 1))
    return "".join(alphabet[pick] for pick in picks)


def _read(rng, group, hardness):
    """Predict a group's values with calibrated confidences, silently leaving a few out."""
    read = {}
    for name, text in group.items():
        confidence = round(float(1 - min(hardness * rng.gamma(0.4, 0.07), 0.9)), 4)
        if rng.random() > 0.012 * hardness:
            misread = "#" * (len(text) // 2 + 1) + text[len(text) // 2 + 1 :]
            read[name] = (text if rng.random() < confidence else misread, confidence)
    return read


def _order(rng):
    header = {name: _text(rng, *shape) for name, shape in _HEADER.items()}
    if rng.random() < 0.3:
        del header["delivery_date"]
    count = int(np.clip(round(rng.lognormal(1.4, 0.7)), 1, 30))
    rows = [{name: _text(rng, *shape) for name, shape in _ROW.items()} for _ in range(count)]
    hardness = rng.lognormal(-0.2, 0.6)
    read_rows = [_read(rng, row, hardness) for row in rows]
    truth = {"header": header, "line_items": rows}
    return truth, {"header": _read(rng, header, hardness), "line_items": read_rows}


def _changed(prediction, fault, rng):
    prediction = copy.deepcopy(prediction)
    header = prediction["header"]
    for group in (header, *prediction["line_items"]):
        for name, (text, confidence) in list(group.items()):
            chosen = name == FAULTY_FIELD
            if (fault == "misread" and chosen) or (fault == "failed" and rng.random() < 0.8):
                group[name] = (text[::-1].swapcase() + "0", confidence)
            elif fault == "vanished" and chosen:
                del group[name]
            elif fault == "cyrillic" and chosen:
                group[name] = ("о" + text[1:], confidence)
            elif fault == "inflated":
                group[name] = (text, round(1 - (1 - confidence) / 10, 6))
    return prediction


class Variant:
    """The pool's orders as a model reads them, with one kind of fault or none."""

    def __init__(self, truth, predictions):
        self.predictions, size = predictions, len(truth)
        # Every order is a slice of its own: once without its label and once with it.
        names = [{"document_id": f"{n:06}", "customer": f"{n:06}"} for n in range(2 * size)]
        result = scored(
            [order | name for order, name in zip(truth, names[size:], strict=True)],
            [order | name for order, name in zip(2 * predictions, names, strict=True)],
            SETTINGS,
        )
        self.units = result.units[np.argsort(result.keys["document_id"].to_pylist())][size:]
        sums = sum_up(result, SETTINGS)[DAY]
        self.keys, self.terms = {}, {}
        for kind in KINDS:
            rows = sums[kind].filter(~equals(sums[kind], "slice_name", "all"))
            order = rows["slice_value"].cast(pa.string()).cast(pa.int64()).to_numpy()
            other_keys = [name for name in kind.key_names if not name.startswith("slice_")]
            key, self.keys[kind] = group_rows(rows, other_keys)
            terms = np.zeros((2 * size, len(self.keys[kind]), len(kind.measures)))
            terms[order, key] = np.transpose([numbers(rows, n) for n in kind.measure_names])
            terms = terms.reshape(2 * size, -1)
            used = np.flatnonzero(terms.any(0))
            self.terms[kind] = used, terms[:, used]

    def sums(self, unlabeled, labeled, customers, model):
        """Return the sums of a day, from counts [customer, order]."""
        counts = np.hstack([unlabeled, labeled]).astype(float)
        return Sums({kind: self._rows(kind, counts, customers, model) for kind in KINDS})

    def _rows(self, kind, counts, customers, model):
        (used, terms), keys = self.terms[kind], self.keys[kind]
        totals = np.zeros((len(customers) + 1, len(keys) * len(kind.measures)))
        totals[:-1, used] = counts @ terms
        totals[-1] = totals.sum(0)
        totals = totals.reshape(len(totals), len(keys), -1)
        customer, key = np.nonzero(totals.any(2))
        columns = {name: keys[name].take(key) for name in kind.key_names if name not in GROUP_KEYS}
        columns |= {
            "model_version": coded([model], 0 * key),
            "shadow": np.zeros(len(key), bool),
            "slice_name": coded(["customer", "all"], customer == len(customers)),
            "slice_value": coded([*customers, "all"], customer),
        }
        for measure, values in zip(kind.measures, totals[customer, key].T, strict=True):
            columns[measure.name] = values.astype(np.int64 if measure.type == pa.int64() else float)
        return pa.table([columns[name] for name in kind.schema.names], schema=kind.schema)


class Pool:
    def __init__(self, size):
        rng = np.random.default_rng(0)
        orders = [_order(rng) for _ in range(size)]
        self.truth, self._predictions = map(list, zip(*orders, strict=True))
        self._variants = {}

    def __len__(self):
        return len(self.truth)

    def __getitem__(self, fault):
        """Return a variant: healthy, failed, misread, vanished, cyrillic or inflated."""
        if fault not in self._variants:
            rng = np.random.default_rng(1)
            changed = [_changed(prediction, fault, rng) for prediction in self._predictions]
            self._variants[fault] = Variant(self.truth, changed)
        return self._variants[fault]


@functools.cache
def pool(size):
    threadpool_limits(1, "blas")  # idle threads would double the CPU time of the small products
    return Pool(size)
