import re
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from docscore.transforms.core.errors import UsageError
from docscore.transforms.core.fields import Field
from docscore.transforms.settings.fields import FieldSettings
from docscore.transforms.settings.models import Settings
from docscore.transforms.settings.toml import toml_key, toml_value
from docscore.transforms.store.records import load_settings

MANUAL = Path(__file__).parents[3] / "docs" / "settings.md"


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        path = tmp_path / "settings.toml"
        path.write_bytes(text.encode(encoding))
        return load_settings(str(path))

    return load


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('timezon = "UTC"', 'timezon = "UTC" is not a setting. Did you mean timezone?'),
        ('timezone = "berlin"', 'is not a time zone. Write a name such as "Europe/Berlin"'),
        ('timezone = "America/New York"', 'such as "America/New_York"'),
        ('locale = "german"', 'locale = "german" is not a locale. Write a language code'),
        ("locale = de_DE", "(at line 1, column 10): `locale = de_DE`. Put text in quotes."),
        ("locale = “de”", "Use straight quotes"),
        ("store_values = True", "Write true or false."),
        ('slices = "customer"', 'slices = "customer" must be a list'),
        ('slices = [["a", "a"]]', "pairs of two different ones"),
        ('slices = ["all"]', "stands for the whole"),
        ("threshold = 0.9", "threshold = 0.9 is not a setting. Move it under [automation]."),
        ('[quality]\nlocale = "de"', "Move it to the top of the file"),
        ("[quality]\nbeta = 50", "quality.beta = 50 must be at most 1. For 50% write 0.5."),
        ("[quality]\nbeta = 0,5", "Write a number like 0.5."),
        ("[quality]\nbeta = nan", "quality.beta = nan must be a finite number."),
        ("[quality]\n[quality]", "Give each key and each table once."),
        ("[headers.total]", "[headers] is not a setting. Did you mean header?"),
        ('[header]\ntype = "date"', 'header.type = "date" must stand under a field'),
        ("[header.größe]", "Put the name in quotes"),
        ("[header.a.b]\nrequierd = true", '"a.b".requierd = true is not a setting. Did you mean'),
        ('[header.a]\ntype = "x"', 'type = "x" must be "auto", "text", "number" or "date".'),
        ("[header.a]\nignore = true\nrequired = true", "[header.a]: ignore = true contradicts"),
        ('[header.a.b]\n[header."a.b"]', "both with and without quotes"),
        ('[predictions.columns]\nid = "document_id"', 'Write document_id = "id"'),
        ('[predictions.columns]\ndocumentid = "id"', "Did you mean document_id?"),
        ('[predictions.columns]\ntotal = "sum"', "rename a field under `fields`"),
        ('[ground_truth.columns]\nshadow = "s"', "Move it to [predictions]"),
        ('[predictions.fields]\na = "x"\nb = "x"', 'a and b both stand for "x"'),
        ("[monitor.effects]\nvolum = 1", "Did you mean volume?"),
    ],
)
def test_a_fault_is_one_line_with_a_remedy(load, text, message):
    with pytest.raises(UsageError) as raised:
        load(text)
    assert message in str(raised.value)
    assert "\n" not in str(raised.value)


def test_several_faults_are_listed_together(load):
    with pytest.raises(UsageError) as raised:
        load("store_values = 3\n[quality]\nbeta = -1")
    assert str(raised.value).split("\n")[1:] == [
        "  store_values = 3 must be true or false.",
        "  quality.beta = -1 must be at least 0.",
    ]


def test_a_file_that_cannot_be_read_is_named(load, tmp_path):
    with pytest.raises(UsageError, match=r"absent\.toml: there is no such file"):
        load_settings(str(tmp_path / "absent.toml"))
    with pytest.raises(UsageError, match="Save it as UTF-8"):
        load('locale = "de"', "utf-16")


def test_a_file_saved_on_windows_reads_the_same(load):
    assert load('locale = "de-DE"\r\n', "utf-8-sig") == Settings(locale="de_DE")


def test_dotted_field_names_need_no_quotes(load):
    settings = load(
        "[header.total]\nweight = 2\n[header.total.type]\nweight = 3\n"
        '[predictions.fields]\nmenu.nm = "name"'
    )
    assert {name: given.weight for name, given in settings.header.items()} == {
        "total": 2,
        "total.type": 3,
    }
    assert settings.predictions.fields == {"menu.nm": "name"}


def test_every_field_is_critical_until_some_are_marked(load):
    total, note = Field("header", "total"), Field("line_items", "note")
    assert load("").rule(note).critical
    marked = load("[header.total]\ncritical = true")
    assert (marked.rule(total).critical, marked.rule(note).critical) == (True, False)
    unmarked = load("[header.total]\ncritical = false")
    assert (unmarked.rule(total).critical, unmarked.rule(note).critical) == (False, True)


@given(st.text(), st.text())
def test_any_name_is_written_as_one_printable_line_of_toml(key, value):
    line = f"{toml_key(key)} = {toml_value(value)}"
    assert line.isprintable()
    assert tomllib.loads(line) == {key: value}


def test_the_manual_names_every_key_and_its_examples_load(load):
    manual = MANUAL.read_text(encoding="utf-8")
    settings = Settings()
    for section in (settings, settings.quality, settings.automation, settings.predictions):
        for key in type(section).model_fields:
            assert re.search(rf"`\[?{key}\b", manual), key
    for key in FieldSettings.model_fields:
        assert f"`{key}`" in manual
    examples = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    assert examples
    for example in examples:
        assert load(example) != settings
