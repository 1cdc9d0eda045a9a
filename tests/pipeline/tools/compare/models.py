"""Seeded value rows, and models that read them, for checking the gate's figures one by one."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docscore import Settings
from tests.pipeline.tools.compare.outputs import FIRST_DAY

HEADER = ("order_number", "order_date", "buyer", "address", "currency", "total")
LINE_ITEMS = ("article", "description", "quantity", "price")


@dataclass(frozen=True)
class Documents:
    """An entry per document, and below that an entry per value."""

    difficulty: np.ndarray
    customer: np.ndarray
    day: np.ndarray
    owner: np.ndarray
    field: np.ndarray  # indexes HEADER + LINE_ITEMS
    line_item: np.ndarray
    text: pa.Array

    def __len__(self):
        return len(self.difficulty)

    def rows(self, text=None, **per_document):
        """Value rows, as the ground truth unless `text` is given."""
        about = {"document_id": np.arange(len(self)), **per_document}
        about["customer"] = np.char.add("customer-", self.customer.astype(str))
        columns = {name: pa.array(values).take(self.owner) for name, values in about.items()}
        columns["field"] = pa.array(HEADER + LINE_ITEMS).take(self.field)
        columns["line_item"] = pa.array(self.line_item, mask=self.line_item < 0)
        return pa.table(columns | {"value": self.text if text is None else text})

    @property
    def dates(self):
        return pa.array(np.datetime64(FIRST_DAY) + self.day)


@dataclass(frozen=True)
class Reading:
    """One model's answer to every document."""

    documents: Documents
    text: pa.Array
    confidence: np.ndarray

    @property
    def automated(self):
        doubtful = np.round(self.confidence, 6) < Settings().automation.threshold
        return np.bincount(self.documents.owner, doubtful) == 0

    def rows(self, model, *, live=True, only=None):
        documents = self.documents
        rows = documents.rows(
            self.text,
            processed_at=documents.dates,
            model_version=pa.repeat(model, len(documents)),
            shadow=np.full(len(documents), not live),
            auto_processed=self.automated & live,
        ).append_column("confidence", pa.array(self.confidence))
        return rows if only is None else rows.filter(only[documents.owner])


def make_documents(rng, count, *, customers=20, days=1):
    customer = rng.choice(customers, count, p=_shares(customers))
    difficulty = rng.lognormal(0, 0.8, count) * np.linspace(0.5, 2, customers)[customer]
    sizes = len(HEADER) + len(LINE_ITEMS) * rng.geometric(1 / 3, count)
    owner = np.repeat(np.arange(count), sizes)
    position = np.arange(len(owner)) - np.repeat(np.cumsum(sizes) - sizes, sizes) - len(HEADER)
    line_item, column = np.divmod(position, len(LINE_ITEMS))
    field = np.where(position < 0, position, column) + len(HEADER)
    digits = pa.array(rng.integers(10**4, 10**5, len(owner))).cast(pa.string())
    return Documents(
        difficulty / difficulty.mean(),
        customer,
        rng.integers(days, size=count),
        owner,
        field,
        np.maximum(line_item, -1),
        pc.binary_join_element_wise("V", digits, ""),
    )


def read(rng, documents, error_rate=0.02):
    """A calibrated model. `error_rate` is one number, or one for each value."""
    rate = np.minimum(error_rate * documents.difficulty[documents.owner], 0.9)
    doubt = rng.beta(0.08, 0.08 * (1 - rate) / rate)
    wrong = rng.random(len(doubt)) < doubt
    misread = pc.binary_join_element_wise("xx", pc.utf8_slice_codeunits(documents.text, 2), "")
    left_out = wrong & (rng.random(len(doubt)) < 0.1)
    text = pc.if_else(left_out, None, pc.if_else(wrong, misread, documents.text))
    return Reading(documents, text, np.where(left_out, 1, 1 - doubt))


def _shares(count):
    shares = 1 / np.arange(1, count + 1)
    return shares / shares.sum()
