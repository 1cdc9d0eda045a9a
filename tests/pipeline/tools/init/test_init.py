import tomllib
from collections import Counter

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from docscore.cli import main
from docscore.tools.init import sample
from docscore.transforms import storage
from docscore.transforms.core.days import Days
from docscore.transforms.core.fields import Field
from docscore.transforms.read.plan import plan_inputs
from docscore.transforms.read.tasks import read_task
from docscore.transforms.score.tables import document_rows
from docscore.transforms.settings.loading import parse_settings
from tests.builders import score_batches
from tests.pipeline.tools.init import exports
from tests.transforms.read.sources.saving import as_csv, as_lines, save
from tests.transforms.storage.conftest import bucket, shim  # noqa: F401


def inputs(folder):
    return ["--ground-truth", str(folder / "labels"), "--predictions", str(folder / "predictions")]


def init(*flags):
    result = CliRunner().invoke(main, ["init", *flags], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout, parse_settings(tomllib.loads(result.stdout))


def comments(text):
    return " ".join(line.removeprefix("#").strip() for line in text.split("\n"))


def outcomes(folder, settings):
    plan = plan_inputs(str(folder / "labels"), str(folder / "predictions"), settings, Days())
    sides = [
        [batch for task in tasks for batch in read_task(task, settings, Days())]
        for tasks in (plan.label_tasks, plan.prediction_tasks)
    ]
    rows = document_rows(score_batches(*sides, settings, files=plan.files), settings).to_pydict()
    return Counter(rows["status"]) + Counter(
        {name: sum(rows[name]) for name in ("wrong", "missing", "spurious")}
    )


@pytest.mark.parametrize(
    ("export", "expected"),
    [
        (
            exports.german_value_rows,
            [
                'locale = "de_DE"',
                "confidence_scale = 100",
                'slices = ["Mandant"]',
                'processed_at = "Verarbeitet am"',
                'model_version = "Modell"',
                'order_no = "Bestellnummer"',
            ],
        ),
        (
            exports.flat_tables,
            [
                'locale = "en_GB"',
                'slices = ["customer"]',
                'processed_at = "dt"',
                'grand_total_confidence = "grand_total_conf"',
            ],
        ),
        (
            exports.nested_cells,
            ['confidence = "score"', 'shadow = "is_shadow"', 'auto_processed = "touchless"'],
        ),
        (exports.log_of_changes, ['revisions = "value"', 'labeled_at = "created_at"']),
        (exports.log_of_documents, ['revisions = "document"', 'document_id = "doc_ref"']),
        (exports.unnamed_columns, ['confidence = "c6"', 'processed_at = "c5"']),
        (exports.flat_without_confidences, ['slices = ["language"]', "[header.created]"]),
        (exports.one_name_in_two_sections, ['price = "total"']),
    ],
)
def test_the_first_run_finds_the_planted_errors_and_no_others(tmp_path, export, expected):
    export(tmp_path)
    text, settings = init(*inputs(tmp_path))
    assert [line for line in expected if f"\n{line}" not in text] == [], text
    planted = {"scored": exports.DOCUMENTS, "wrong": exports.WRONG_TOTALS}
    assert outcomes(tmp_path, settings) == planted, text
    assert "Secret" not in text


def test_fields_get_the_rules_of_their_kind(tmp_path):
    exports.german_value_rows(tmp_path)
    text, settings = init(*inputs(tmp_path))
    rules = {field.name: settings.rule(field) for field in settings.named_fields}
    assert {n: (r.notation.type, r.compare, r.required, r.critical) for n, r in rules.items()} == {
        "order_no": ("text", "equal", True, True),
        "order_date": ("date", "equal", True, True),
        "total": ("number", "equal", True, True),
        "Währung": ("auto", "levenshtein", False, False),
        "name": ("auto", "levenshtein", False, False),
        "quantity": ("number", "exact", True, True),
        "price": ("number", "exact", True, True),
    }
    assert [name for name, rule in rules.items() if rule.ignore] == ["Währung"]
    assert '"Währung" is predicted but never labelled' in comments(text)


def test_two_models_are_not_pooled_for_want_of_a_known_column_name(tmp_path):
    exports.plain_labels(tmp_path, exports.orders())
    rows = [
        {"document_id": order["id"], "system": system}
        | {"line_item": position, "field": field, "value": str(value)}
        for system in ("old", "new")
        for order in exports.orders()
        for position, field, value in exports.values(order)
    ]
    exports.write(tmp_path / "predictions" / "a.parquet", rows)
    assert outcomes(tmp_path, init(*inputs(tmp_path))[1]) == {"scored": 2 * exports.DOCUMENTS}


def test_the_written_file_serves_a_run(tmp_path):
    exports.flat_tables(tmp_path)
    config, output = str(tmp_path / "docscore.toml"), tmp_path / "out"
    run = CliRunner().invoke
    assert run(main, ["init", *inputs(tmp_path), "--output", config]).exit_code == 0
    again = run(main, ["init", *inputs(tmp_path), "--output", config])
    assert (again.exit_code, "exists already" in again.stderr) == (2, True)
    result = run(main, ["run", *inputs(tmp_path), "--config", config, "--output", str(output)])
    assert result.exit_code == 0, result.output
    documents = pq.read_table(output / "documents").to_pydict()
    assert (len({*documents["date"]}), sum(documents["wrong"])) == (3, exports.WRONG_TOTALS)
    assert all(documents["automated"])


def test_a_small_sample_still_holds_the_same_documents_on_both_sides(tmp_path, monkeypatch):
    monkeypatch.setattr(sample, "SIDE_BYTES", 8000)
    documents = exports.orders(600)
    exports.plain_labels(tmp_path, documents)
    rows = [
        {"document_id": one["id"], "header": {"sum": one["header"]["total"]}} for one in documents
    ]
    exports.write(tmp_path / "predictions" / "a.parquet", rows[:-100:-1], row_group_size=10)
    text, settings = init(*inputs(tmp_path))
    assert settings.predictions.fields == {"total": "sum"}
    assert "sampled 600 documents" not in comments(text)


def test_names_stay_text_in_the_file_and_the_terminal(tmp_path):
    names = ['a"]\nlocale = "de', "\x1b[31mred", "total.price", "back\\slash \u202e"]
    rows = [{"document_id": n, "field": name, "value": "1"} for n in range(3) for name in names]
    exports.write(tmp_path / "labels" / "a.parquet", [row | {"\x1b\n": 1} for row in rows])
    exports.write(tmp_path / "predictions" / "a.parquet", rows)
    text, settings = init(*inputs(tmp_path))
    assert (set(settings.header), settings.locale) == (set(names), None)
    assert text.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("rows", "doubt"),
    [
        ([{"document_id": "other", "header": {"a": "1"}}], "No sampled document is on both sides"),
        ([{"document_id": 9000, "header": {"a": "1"}}], '"total" is labelled but never predicted'),
        ([{"document_id": 9000, "header": {"total": n}} for n in "12"], "that no time orders"),
        ([{"document_id": 9000, "header": {"total": "x"}}], "equals a predicted one"),
        ([{"document_id": 9000, "ts": 1772000000}], '"ts", write it as a timestamp'),
        ([{"document_id": 9000, "rev": n, "header": {"a": n}} for n in (1, 2)], 'another "rev"'),
        ([{"document_id": 9000}], "No field was found in the predictions"),
    ],
)
def test_what_would_spoil_the_run_is_said(tmp_path, rows, doubt):
    exports.plain_labels(tmp_path, exports.orders(3))
    exports.write(tmp_path / "predictions" / "a.parquet", rows)
    assert doubt in comments(init(*inputs(tmp_path))[0])


def test_a_file_that_is_not_parquet_is_named(tmp_path):
    exports.flat_tables(tmp_path)
    (tmp_path / "labels" / "all.parquet").write_text("id,total\n1,2\n")
    result = CliRunner().invoke(main, ["init", *inputs(tmp_path)])
    assert (result.exit_code, result.stdout) == (1, "")
    assert "all.parquet: it is not a Parquet file" in result.stderr


def test_receipts_that_mix_conventions_get_no_locale(shared_data):
    cord = shared_data / "cord"
    text, settings = init(
        *("--ground-truth", str(cord / "ground_truth.parquet")),
        *("--predictions", str(cord / "predictions.parquet")),
    )
    assert settings.locale is None
    assert "mix conventions" in comments(text)
    assert settings.rule(Field("header", "total.total_price")).notation.type == "number"
    assert not any(given.ignore for given in settings.named_fields.values())


@pytest.mark.external
def test_a_bucket_gives_the_same_settings_as_a_folder(tmp_path, bucket):  # noqa: F811
    exports.flat_tables(tmp_path)
    for path in tmp_path.rglob("*.parquet"):
        storage.write_bytes(f"{bucket}/{path.relative_to(tmp_path)}", path.read_bytes())
    remote = ["--ground-truth", f"{bucket}/labels", "--predictions", f"{bucket}/predictions"]
    assert init(*remote) == init(*inputs(tmp_path))


def invoice(n, money=str, **changes):
    amount = 125 + 1000 * (n % 3) + n
    document = {
        "document_id": n,
        "number": f"R-{n:04}",
        "iban": f"DE89 3704 0044 {n:04}",
        "po": f"P{n:04}" if n % 2 else None,
        "supplier": {"name": f"Firm {n % 7}", "address": {"city": "Ulm" if n % 2 else "Kiel"}},
        "total": {"amount": money(amount), "currency": "EUR"},
        "items": [{"sku": f"S{n}-{i}", "taxes": [{"net": money(amount + i)}]} for i in range(2)],
        "tax_lines": [{"base": money(amount)}],
    }
    return document | changes


@pytest.mark.parametrize("wrong_totals", [False, True])
def test_under_the_proposal_a_perfect_model_is_perfect_and_no_other(tmp_path, wrong_totals):
    labels = [
        invoice(n, lambda amount: f"{amount:,},00".replace(",", ".", amount > 999))
        for n in range(60)
    ]
    predictions = [
        invoice(n, "{}.000".format, iban=f"DE8937040044{n:04}", po=f"P{n:04}" if n % 2 else "N/A")
        for n in range(60)
    ]
    for prediction in predictions if wrong_totals else ():
        prediction["total"]["amount"] = "1.000"
    exports.write(tmp_path / "labels" / "a.parquet", labels)
    exports.write(tmp_path / "predictions" / "a.parquet", predictions)
    text, settings = init(*inputs(tmp_path))
    assert outcomes(tmp_path, settings) == +Counter(scored=60, wrong=60 * wrong_totals), text
    first = comments(text).partition("To check: - ")[2]
    assert first.startswith("No sampled value of `header.total.amount`") == wrong_totals
    assert not any(given.ignore for given in settings.named_fields.values())


def test_a_column_that_the_model_always_gets_right_stays_a_field(tmp_path):
    rows = [
        {
            "document_id": n,
            "no": f"R{n}",
            "date": f"2026-03-{n % 27 + 1:02}",
            "currency": "EU"[n % 2],
            "customer": "ab"[n % 2],
        }
        for n in range(60)
    ]
    exports.write(tmp_path / "labels" / "a.parquet", rows)
    exports.write(
        tmp_path / "predictions" / "a.parquet", [row | {"no_confidence": 0.9} for row in rows]
    )
    text, settings = init(*inputs(tmp_path))
    plan = plan_inputs(str(tmp_path / "labels"), str(tmp_path / "predictions"), settings, Days())
    scored = {cell.field.name for cell in plan.label_tasks[0].parts[0].layout.cells}
    assert (scored, settings.slices) == ({"no", "date", "currency"}, ("customer",))
    assert '"customer" is on both sides, but is taken for metadata' in comments(text)


def test_a_field_that_was_renamed_one_day_is_mapped(tmp_path):
    def rows(name, numbers):
        return [{"document_id": n, "header": {"po": f"P{n}", name: 10.5 + n}} for n in numbers]

    exports.write(tmp_path / "labels" / "a.parquet", rows("total", range(60)))
    exports.write(tmp_path / "predictions" / "a.parquet", rows("total", range(30)))
    exports.write(tmp_path / "predictions" / "b.parquet", rows("gross", range(30, 60)))
    settings = init(*inputs(tmp_path))[1]
    assert settings.predictions.fields == {"total": "gross"}
    assert outcomes(tmp_path, settings) == {"scored": 60}


def test_the_id_of_a_row_is_not_taken_for_the_documents(tmp_path):
    rows = [
        {"order": n, "line_item_id": f"{n}-{row}", "fieldtype": field, "value": f"{field}{n}{row}"}
        for n in range(40)
        for row in range(3)
        for field in ("sku", "name")
    ]
    for side in ("labels", "predictions"):
        exports.write(tmp_path / side / "a.parquet", rows)
    expected = {"document_id": "order", "line_item": "line_item_id", "field": "fieldtype"}
    assert init(*inputs(tmp_path))[1].predictions.columns == expected


def test_no_setting_is_proposed_that_explains_real_errors_away(tmp_path):
    for side, mark, digits in (("labels", ".", 5), ("predictions", "", 2)):
        rows = [
            {
                "weight": f"2{mark}{n:03}",
                "rate": round(0.0101 + n / 1003, digits),
                "total": f"${n}.50",
            }
            for n in range(1, 60)
        ]
        exports.write(
            tmp_path / side / "a.parquet",
            [{"document_id": n, "header": row} for n, row in enumerate(rows)],
        )
    settings = init(*inputs(tmp_path))[1]
    assert (settings.ground_truth.locale, settings.header["rate"].decimals) == (None, None)


def test_many_fields_take_a_line_each_and_only_if_they_differ_from_the_defaults(tmp_path):
    header = {f"amount {n}": n + 0.5 for n in range(200)} | {f"name{n}": "Acme" for n in range(200)}
    rows = [{"document_id": n, "header": header} for n in range(50)]
    for side in ("labels", "predictions"):
        exports.write(tmp_path / side / "a.parquet", rows)
    text, settings = init(*inputs(tmp_path))
    assert {*settings.header} == {f"amount {n}" for n in range(200)}
    assert settings.rule(Field("header", "amount 7")).compare == "equal"
    assert text.count("\n") < 230


def test_a_field_that_is_never_right_is_not_taken_for_metadata(tmp_path):
    rows = [{"document_id": n, "number": f"R-{n}"} for n in range(30)]
    answers = [row | {"grand_total": "7", "po": "8"} for row in rows]
    save(tmp_path / "labels", {"a.csv": as_csv([row | {"total": "5", "po": ""} for row in rows])})
    save(tmp_path / "predictions", {"a.jsonl": as_lines(answers)})
    text, settings = init(*inputs(tmp_path))
    assert outcomes(tmp_path, settings)["missing"] == 30
    assert '"po" is predicted but never labelled' in comments(text)


def test_the_answers_of_two_models_are_no_repeats(tmp_path):
    rows = [{"document_id": n, "number": f"R-{n}"} for n in range(30)]
    answers = [row | {"model_version": model} for model in "ab" for row in rows]
    save(tmp_path / "labels", {"a.csv": as_csv(rows)})
    save(tmp_path / "predictions", {"a.jsonl": as_lines(answers)})
    assert "repeats" not in init(*inputs(tmp_path))[0]
