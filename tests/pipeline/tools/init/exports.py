"""The same orders, exported as different teams might. The model gets each tenth total wrong."""

import random
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

DOCUMENTS = 60
WRONG_TOTALS = 6
START = datetime(2026, 3, 2, 8, tzinfo=UTC)


def orders(count=DOCUMENTS):
    draw = random.Random(1)
    return [
        {
            "id": 9000 + number,
            "time": START + timedelta(days=number % 3, minutes=number % 600),
            "customer": f"Secret customer {number % 3}",
            "header": {
                "order_no": f"00{draw.randrange(10**4, 10**5)}",
                "order_date": date(2026, 1, 1) + timedelta(draw.randrange(60)),
                "supplier": f"Secret supplier {draw.randrange(9)}",
                "total": Decimal(draw.randrange(10**4, 10**6)) / 100,
            },
            "rows": [
                {
                    "name": f"Secret part number {draw.randrange(999)} in steel",
                    "quantity": draw.choice([1, 5, 20, 1500]),
                    "price": Decimal(draw.randrange(100, 10**4)) / 100,
                }
                for _ in range(1 + number % 3)
            ],
        }
        for number in range(count)
    ]


def predicted(order):
    slip = 1 if order["id"] % 10 == 0 else 0
    return order | {"header": order["header"] | {"total": order["header"]["total"] + slip}}


def german(value):
    if isinstance(value, date):
        return f"{value:%d.%m.%Y}"
    if isinstance(value, str):
        return value
    text = f"{value:,.2f} €" if isinstance(value, Decimal) else f"{value:,}"
    return text.translate(str.maketrans(",.", ".,"))


def british(value):
    if isinstance(value, Decimal):
        return f"£{value:,.2f}"
    return f"{value:%d/%m/%Y}" if isinstance(value, date) else str(value)


def values(order):
    """(line item, field, value)"""
    yield from ((None, field, value) for field, value in order["header"].items())
    for position, row in enumerate(order["rows"]):
        yield from ((position, field, value) for field, value in row.items())


def write(path, rows, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    table = rows if isinstance(rows, pa.Table) else pa.Table.from_pylist(rows)
    pq.write_table(table, path, **options)


def plain_labels(folder, documents):
    rows = [
        {"document_id": str(one["id"]), "header": one["header"], "line_items": one["rows"]}
        for one in documents
    ]
    write(folder / "labels" / "all.parquet", rows, row_group_size=25)


def german_value_rows(folder):
    """Typed labels; predictions with German names and spellings, and percentages."""
    plain_labels(folder, orders())
    names = {"order_no": "Bestellnummer", "order_date": "Datum", "supplier": "Lieferant"}
    names |= {"total": "Summe", "name": "Bezeichnung", "quantity": "Menge", "price": "Preis"}
    rows = [
        {
            "Beleg": order["id"],
            "Verarbeitet am": order["time"],
            "Mandant": order["customer"],
            "Modell": "v7",
            "Pos": None if position is None else float(position),
            "Feld": names.get(field, field),
            "Wert": german(value),
            "Sicherheit": 70 + order["id"] % 30,
        }
        for order in map(predicted, orders())
        for position, field, value in [*values(order), (None, "Währung", "EUR")]
    ]
    write(folder / "predictions" / "all.parquet", rows)


def flat_tables(folder):
    """One column for each field, with other names, `_conf` siblings and day folders."""
    labels = [
        {"DocID": order["id"], "customer": order["customer"], **order["header"], "reviewer": "A"}
        for order in orders()
    ]
    write(folder / "labels" / "all.parquet", labels)
    names = {"order_no": "PO Number", "order_date": "OrderDate", "total": "grand_total"}
    for day in range(3):
        rows = [
            {"doc_id": str(order["id"]), "customer": order["customer"], "latency_ms": order["id"]}
            | {
                names.get(field, field) + suffix: cell
                for field, value in order["header"].items()
                for suffix, cell in (("", british(value)), ("_conf", 0.9))
            }
            for order in map(predicted, orders()[day::3])
        ]
        write(folder / "predictions" / f"dt=2026-03-0{day + 2}" / "part-0.parquet", rows)


def nested_cells(folder):
    """Sections, cells and entities whose members have other names, and a nested address."""

    def document(order, cell, span):
        return {
            "uuid": f"doc-{order['id']}",
            "created_at": order["time"].isoformat(),
            "meta": {"pages": 1},
            "fields": {field: cell(value) for field, value in order["header"].items()}
            | {"address": {"city": "Secret city", "street": "Secret street"}},
            "positions": [{k: cell(value) for k, value in row.items()} for row in order["rows"]],
            "mentions": [{"label": "ORG", "begin": 3, "stop": 9, **span}],
        }

    write(folder / "labels" / "a.parquet", [document(one, str, {}) for one in orders()])
    rows = [
        document(order, lambda value: {"text": str(value), "score": 0.95}, {"score": 0.9})
        | {"model_name": "m1", "is_shadow": False, "touchless": True}
        for order in map(predicted, orders())
    ]
    write(folder / "predictions" / "a.parquet", rows)


def _revised(folder, resent):
    rows = []
    for order in orders():
        corrected = order["id"] % 4 == 0
        first = order | {"header": order["header"] | {"supplier": "Typo"}} if corrected else order
        versions = [(START, values(first))]
        if corrected:
            versions.append((START + timedelta(days=9), filter(resent, values(order))))
        rows += [
            {"doc_ref": order["id"], "created_at": time, "row_idx": position}
            | {"field_name": field, "field_value": str(value)}
            for time, own in versions
            for position, field, value in own
        ]
    write(folder / "labels" / "log.parquet", [{"id": n} | row for n, row in enumerate(rows)])
    predictions = [
        {"id": order["id"], "created_at": order["time"]}
        | {"header": order["header"], "line_items": order["rows"]}
        for order in map(predicted, orders())
    ]
    write(folder / "predictions" / "a.parquet", predictions)


def log_of_changes(folder):
    _revised(folder, lambda value: value[1] == "supplier")


def log_of_documents(folder):
    _revised(folder, lambda value: True)


def unnamed_columns(folder):
    """Value rows whose column names say nothing."""
    plain_labels(folder, orders())
    rows = [
        {"c1": field, "c2": str(value), "c3": position, "c4": order["id"], "c5": order["time"]}
        | {"c6": 0.5 + len(field) / 100}
        for order in map(predicted, orders())
        for position, field, value in values(order)
    ]
    write(folder / "predictions" / "a.parquet", rows)


def one_name_in_two_sections(folder):
    """The model calls both the total and each row's price `price`."""
    plain_labels(folder, orders())
    rows = [
        {"document_id": order["id"], "line_item": position, "value": str(value)}
        | {"field": "price" if field == "total" else field}
        for order in map(predicted, orders())
        for position, field, value in values(order)
    ]
    write(folder / "predictions" / "a.parquet", rows)


def flat_without_confidences(folder):
    """`created` is printed on the order, `name` is no field's name and `language` is no field."""

    def row(order, spell):
        header = order["header"]
        return {"id": order["id"], "language": "de" if order["id"] % 2 else "fr"} | {
            "name": header["supplier"],
            "value": spell(header["total"]),
            "created": header["order_date"],
            "scan": b"\xff\xd8",
        }

    write(folder / "labels" / "a.parquet", [row(order, float) for order in orders()])
    rows = [row(order, german) for order in map(predicted, orders())]
    write(folder / "predictions" / "a.parquet", rows)
