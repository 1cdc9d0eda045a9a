"""The input from which commit 560ed54 wrote `format_1.tar.xz`, and the night that follows it.

The archive holds that release's output for the first six days, and the script that its
`docscore sql duckdb` printed. It was written in FOLDER, one day first and then the other five.
"""

from datetime import date, datetime, time, timedelta

import pyarrow as pa
import pyarrow.parquet as pq

FOLDER = "/srv/orders"
DAYS = [date(2026, 3, 2) + timedelta(number) for number in range(7)]
BROKEN_FROM = DAYS[5]  # from this day on, one customer's totals are wrong
SETTINGS = 'slices = ["customer"]\n\n[monitor]\nmin_days = 3\n'


def write_day(folder, day):
    labels, predictions = [], []
    for number in range(80):
        about = {
            "document_id": f"{day:%m%d}-{number}",
            "processed_at": datetime.combine(day, time(12)),
            "customer": ("north", "south")[number % 2],
        }
        rows = [{"article": f"A-{number + row}", "quantity": row + 1} for row in range(2)]
        total = 100 + number
        labels.append(about | {"header": {"total": total, "order": "7"}, "line_items": rows})
        broken = day >= BROKEN_FROM and about["customer"] == "south"
        header = {
            "total": {"value": total + broken, "confidence": 0.95},
            "order": {"value": "1" if number % 20 == day.day else "7", "confidence": 0.9},
        }
        if number == 78:  # it is rejected
            header["order"]["confidence"] = 90.0
        if number != 79:  # it is not answered
            cells = [{k: {"value": v, "confidence": 0.99} for k, v in row.items()} for row in rows]
            predictions.append(
                about | {"model_version": "v1", "header": header, "line_items": cells}
            )
    shadows = [prediction | {"model_version": "v2", "shadow": True} for prediction in predictions]
    predictions = [prediction | {"shadow": False} for prediction in predictions] + shadows
    for side, rows in (("labels", labels), ("predictions", predictions)):
        (folder / side).mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.Table.from_pylist(rows), folder / side / f"{day}.parquet")
    (folder / "docscore.toml").write_text(SETTINGS)


def run_arguments(folder, output="scores"):
    inputs = [f"--ground-truth={folder}/labels", f"--predictions={folder}/predictions"]
    return ["run", *inputs, f"--config={folder}/docscore.toml", f"--output={folder}/{output}"]
