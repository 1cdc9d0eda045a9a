import tomllib

import pytest

from docscore.transforms.aggregate.guidance.table import count_fields
from docscore.transforms.core.fields import Field
from tests.builders import batch
from tests.transforms.aggregate.summaries import header, one, pick, tables_of, where


def findings(truth, predicted, **options):
    return tables_of(truth, predicted, **options)["guidance"]


def rules(rows):
    return {pick(row, "rule field") for row in rows}


def test_a_sound_day_raises_nothing():
    found = findings([header(a="1", b="2")] * 50, [header(a=("1", 1), b=("2", 0.999))] * 50)
    assert rules(found) == {("handled_well", "a"), ("handled_well", "b")}


def test_too_few_labels_and_imbalance():
    documents = [header(a=["1"] * 10, b="2", c="3")] * 14 + [header(c="3")]
    found = findings(documents, documents, header={"iban": {"weight": 2}, "x": {"ignore": True}})
    assert rules(where(found, model_version=None)) == {
        ("few_labels", "b"),
        ("unbalanced", "b"),
        ("not_in_test_set", "iban"),
    }


def test_training_labels():
    training = [header(a="1", b="2", c="3")] * 100 + [header(b="2", d="4")] * 5
    counts = count_fields(
        [batch(training[:50], "ground_truth"), batch(training[50:], "ground_truth")]
    )
    assert counts == {
        Field("header", n): c for n, c in zip("abcd", (100, 105, 100, 5), strict=True)
    }
    test = [header(a="1", b="2", c="3")] * 20 + [header(a="1", b="2")] * 180
    assert rules(where(findings(test, test, training=counts), model_version=None)) == {
        ("not_in_test_set", "d"),
        ("few_training_labels", "d"),
        ("unbalanced", "c"),
        ("unbalanced_training", "d"),
        ("training_mix", "c"),
    }


def test_each_reading_of_precision_and_recall():
    truth = [header(good="1", shy=["2", "3"], eager="4", bad="5")] * 20
    predicted = [header(good="1", shy="2", eager=["4", "8"], bad="9")] * 20
    assert rules(findings(truth, predicted)) == {
        ("handled_well", "good"),
        ("low_recall", "shy"),
        ("low_precision", "eager"),
        ("low_precision_and_recall", "bad"),
    }


@pytest.mark.parametrize(("swaps", "found"), [(1, False), (5, True)])
def test_fields_taken_for_each_other(swaps, found):
    predicted = [header(a="2", b="1")] * swaps + [header(a="1", b="2")] * (50 - swaps)
    rows = where(findings([header(a="1", b="2")] * 50, predicted), rule="confused_fields")
    assert [pick(row, "field other_field") for row in rows] == [("a", "b")] * found


@pytest.mark.parametrize(
    ("confidence", "wrong", "expected"),
    [(0.99, 40, ["overconfident"] * 2), (0.6, 20, ["underconfident"] * 2), (0.9, 22, [])],
)
def test_confidence_against_accuracy(confidence, wrong, expected):
    predicted = [header(a=("x" if n < wrong else "1", confidence)) for n in range(200)]
    found = findings([header(a="1")] * 200, predicted)
    assert [row["rule"] for row in found if "confident" in row["rule"]] == expected


@pytest.mark.parametrize("copies", [1, 1000])
@pytest.mark.parametrize(
    ("true", "predicted", "setting"),
    [
        ("01/05/2024", "2024-01-05", '`locale` (such as "en_US")'),
        ("EUR 1.234", "1234", 'under [header.a] and the top-level `locale` (such as "de_DE")'),
        ("EUR 12.5", "12.5", '`type = "number"` under [header.a]'),
        ("5 January 2024", "2024-01-05", '`type = "date"` under [header.a]'),
        ("Acme", "ACME", "`ignore_case = true` under [header.a]"),
    ],
)
def test_another_spelling_names_its_setting(true, predicted, setting, copies):
    found = findings([header(a=true)] * copies, [header(a=predicted)] * copies)
    row = one(found, rule="other_spelling")
    assert setting in row["message"]
    assert row["casts_doubt"]
    assert not any(text in row["message"] for row in found for text in (true, predicted))


def test_a_few_other_spellings_among_real_errors_are_not_a_finding():
    predicted = [header(a="ACME")] * 300 + [header(a="Other")] * 700
    assert not where(findings([header(a="Acme")] * 1000, predicted), rule="other_spelling")


def test_a_rare_other_spelling_casts_no_doubt():
    predicted = [header(a="ACME")] * 5 + [header(a="Acme")] * 595
    row = one(findings([header(a="Acme")] * 600, predicted), rule="other_spelling")
    assert "(5 of 5 examined)" in row["message"]
    assert not row["casts_doubt"]


def test_a_stray_other_spelling_is_no_evidence():
    predicted = [header(a="ACME")] * 2 + [header(a="Acme")] * 8
    assert not where(findings([header(a="Acme")] * 10, predicted), rule="other_spelling")


@pytest.mark.parametrize("other", [("60,000", "60000"), ("60,000", "60.000")])
def test_no_locale_is_advised_where_conventions_are_mixed(other):
    truth, predicted = (
        [header(a=a, b=b)] * 20 for a, b in zip(("9.000", "9000"), other, strict=True)
    )
    assert not where(findings(truth, predicted), rule="other_spelling")


@pytest.mark.parametrize(
    ("named", "words"),
    [
        ({"header": {"totl": {"critical": True}}}, "Did you mean header.total?"),
        ({"line_items": {"total": {"type": "number"}}}, "Did you mean header.total?"),
        ({"header": {"iban": {"critical": True}}}, "every document counts as perfect"),
        ({"header": {"iban": {"required": True}}}, "Check its name"),
    ],
)
def test_settings_that_miss_their_field_cast_doubt(named, words):
    found = findings([header(total="1")], [header(total="2")], **named)
    assert words in one(found, rule="not_in_test_set", casts_doubt=True)["message"]


def test_a_rare_critical_field_casts_no_doubt():
    named = {"total": {"critical": True}, "subtotal": {"critical": True}}
    found = findings([header(total="1")], [header(total="2")], header=named)
    assert not one(found, rule="not_in_test_set")["casts_doubt"]


def test_a_one_sided_field_names_its_twin():
    truth = [{"header": {'net "sum"': "9", "iban": "1", "vendor": "2"}}]
    found = findings(truth, [header(betrag="9", vendor_name="3", zip="4")])
    assert {pick(row, "rule field other_field") for row in where(found, casts_doubt=True)} == {
        ("never_predicted", 'net "sum"', "betrag"),
        ("never_predicted", "vendor", "vendor_name"),
        ("never_predicted", "iban", None),
        ("never_labeled", "zip", None),
    }
    setting = one(found, other_field="betrag")["message"].split("`")[1]
    assert tomllib.loads(setting) == {"fields": {'net "sum"': "betrag"}}


def test_labels_of_reviewed_documents_only():
    predicted = [header(a=("1", 0.5))] * 30 + [header(a=("1", 0.95))] * 70
    first = findings([header(a="1")] * 30, predicted)[0]
    assert pick(first, "rule casts_doubt") == ("labels_not_representative", True)


def test_automated_documents_that_lack_a_usual_field():
    truth = [header(a="1", po="2")] * 30
    predicted = [header(a=("1", 1), po=("2", 1))] * 27 + [header(a=("1", 1))] * 3
    message = one(findings(truth, predicted), rule="not_required")["message"]
    assert "3 automated documents of 30" in message
    assert "`required = true` under [header.po]" in message
    assert not where(
        findings(truth, predicted, header={"po": {"required": True}}), rule="not_required"
    )


def test_no_field_is_blamed_where_a_model_gives_no_confidences():
    assert not findings([], [header(a="1")] * 20 + [header(b="2")] * 20)


def test_one_field_that_blocks_automation():
    predicted = [header(a=("1", 1), note=("2", 0.3))] * 10 + [
        header(a=("1", 0.2), note=("2", 0.3))
    ] * 10
    row = one(findings([], predicted))
    assert pick(row, "rule field") == ("blocks_automation", "note")
    assert "50%" in row["message"]
    assert rules(findings([], predicted, header={"note": {"critical": False}})) == {
        ("blocks_automation", "a")
    }
