"""`docscore compare` as a user runs it."""

import html
import json
import re
import subprocess
import sys
from html.parser import HTMLParser

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

from docscore.cli import main
from docscore.transforms.core.text import printable
from tests.pipeline.tools.compare.outputs import answers, day, labels, output, table

MODEL = "<b>new</b> | `x` [red]\x1b[31m"
CUSTOMER = "</table><script>alert(1)</script> a\\|b @team\n# big"
FIELD = "**total** | ``\"'\x1b]0;title\x07"
ID = "--help $(touch x); '``` \x1b[2J<img src=x>"
IDS = [ID, *range(199)]


def docscore(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def compare(folder, *flags, candidate=MODEL):
    return docscore("compare", folder, "--baseline", "old", "--candidate", candidate, *flags)


@pytest.fixture(scope="module")
def scores(tmp_path_factory):
    """A real run, in which every name is awkward. MODEL is worse than `old`, and `same` is not."""
    folder, about = tmp_path_factory.mktemp("run"), {"fields": ("number", FIELD)}
    pq.write_table(table(labels(IDS, customer=CUSTOMER, **about)), folder / "truth.parquet")
    predictions = answers("old", IDS, **about) + answers("same", IDS, shadow=True, **about)
    predictions += answers(MODEL, IDS, wrong=IDS[:40], shadow=True, **about)
    pq.write_table(table(predictions), folder / "predictions.parquet")
    (folder / "settings.toml").write_text(
        'slices = ["customer"]\nautomation.target_error_rate = 0.05'
    )
    run = docscore(
        *("run", "--ground-truth", folder / "truth.parquet", "--config", folder / "settings.toml"),
        *("--predictions", folder / "predictions.parquet", "--output", folder / "scores"),
    )
    assert run.exit_code == 0, run.output
    return folder / "scores"


def test_the_exit_code_is_the_verdict(scores):
    passed, failed = compare(scores, candidate="same"), compare(scores)
    assert (passed.exit_code, passed.stdout.splitlines()[0]) == (0, "PASS: same against old")
    assert failed.exit_code == 3
    assert re.search(r"\nQ +1\.0000 +0\.9000 +-0\.1000 +0\.0280 +-0\.005 +FAIL", failed.stdout)


def test_each_tolerance_is_a_flag(scores):
    flags = ("flawed", "silent-error", "safe-automation", "q", "f1", "brier")
    wide = [f"--{flag}-tolerance=0.3" for flag in flags]
    assert compare(scores, *wide).exit_code == 0
    for number in range(len(wide)):
        result = json.loads(compare(scores, "--json", *wide[:number], *wide[number + 1 :]).stdout)
        statuses = [check["status"] for check in result["measures"].values()]
        assert statuses == ["fail" if n == number else "pass" for n in range(len(wide))]


def test_every_view_leads_with_flawed_documents_and_says_why_its_limits_are(scores, tmp_path):
    terminal = compare(scores, "--html", tmp_path / "gate.html").stdout
    page = (tmp_path / "gate.html").read_text(encoding="utf-8").partition("<body")[2]
    for shown in (terminal, compare(scores, "--markdown").stdout, page):
        flawed = shown.index("Flawed documents: 0.0% → 20.0%, clearly worse.")
        assert flawed < shown.index("Silent error rate: 0.0% → 20.0%") < shown.index("Brier")
        assert "may be worse by 0.025: 50% of target_error_rate, which is 0.05." in shown


def test_json_is_one_line_with_the_names_unchanged(scores):
    [line] = compare(scores, "--json").stdout.splitlines()
    result = json.loads(line)
    assert (result["verdict"], result["exit_code"], result["days"]) == ("fail", 3, [str(day(0))])
    assert result["candidate"]["model_version"] == MODEL
    assert (result["slices"][0]["slice_value"], result["fields"][0]["field"]) == (CUSTOMER, FIELD)
    assert result["worst_documents"][0]["document_id"] == ID


def test_names_stay_text_in_the_terminal(scores):
    shown = compare(scores).stdout
    assert not re.search("[\x00-\x09\x0b-\x1f]", shown)
    assert all(printable(name) in shown for name in (MODEL, CUSTOMER, FIELD))
    assert "…" not in shown


def test_names_stay_text_in_markdown(scores):
    page = MarkdownIt().enable("table").render(compare(scores, "--markdown").stdout)
    cells = re.findall("<td><code>(.*?)</code></td>", page)
    expected = f"customer = {CUSTOMER}", f"header.{FIELD}", ID
    assert {printable(name) for name in expected} <= {html.unescape(cell) for cell in cells}
    assert not {"script", "b", "img", "a", "em", "h1"} & set(re.findall(r"<(\w+)", page))
    assert page.count("<pre>") == 1 and page.count("<details") == page.count("</details>") == 3


def test_the_suggested_command_explains_that_document(scores, tmp_path):
    command = json.loads(compare(scores, "--json").stdout)["worst_documents"][0]["explain"]
    assert command in compare(scores).stdout
    script = f"docscore() {{ printf '%s\\0' \"$@\"; }}\n{command}"
    words = subprocess.run(["bash", "-c", script], capture_output=True, text=True, cwd=tmp_path)
    explain, *flags = words.stdout.split("\0")[:-1]
    [score] = json.loads(docscore(explain, "--json", *flags).stdout)["scores"]
    assert (score["document_id"], score["model_version"], score["q"]) == (ID, MODEL, 0.5)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--candidate", "Same"], "Did you mean 'same'?"),
        (["--baseline", "v9"], f"'old': {day(0)}"),
        (["--baseline", "(none)"], "is not a model"),
        (["--candidate", "old"], "Name two versions"),
        (["--start-date", day(1)], f"It has {day(0)}"),
        (["--end-date", "soon"], "is not a day"),
        (["--q-tolerance", "nan"], "from 0 to 1"),
        (["--q-tolerance", "4"], "not in the range"),
        (["--reviewer-miss-rate", "nan"], "from 0 to 1"),
        (["--json", "--markdown"], "either --json or --markdown"),
    ],
)
def test_wrong_usage_exits_2_and_says_why(scores, flags, message):
    result = compare(scores, *flags)
    assert result.exit_code == 2 and message in result.stderr
    assert "\x1b" not in result.stderr


def test_a_folder_without_tables_is_named(scores):
    for place in (scores / "nowhere", scores.parent, scores.parent / "truth.parquet"):
        result = compare(place)
        assert result.exit_code == 2 and f"{place} holds no tables" in result.stderr


def test_a_damaged_table_is_named(tmp_path):
    output(tmp_path, labels(range(9)), answers("old", range(9)), answers(MODEL, range(9)))
    [file] = tmp_path.glob("documents/*/data.parquet")
    file.write_bytes(file.read_bytes()[:100])
    result = compare(tmp_path)
    assert result.exit_code == 1 and str(file) in result.stderr


def test_neither_beam_nor_numba_is_loaded(scores, tmp_path):
    flags = "--baseline", "old", "--candidate", "same", "--html", tmp_path / "gate.html"
    command = [sys.executable, "-X", "importtime", "-m", "docscore", "compare", scores, *flags]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "pyarrow" in loaded and not loaded & {"apache_beam", "numba", "scipy.stats"}


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.elements, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)


def test_the_page_shows_the_figures_and_keeps_names_as_text(scores, tmp_path):
    file = tmp_path / "new folder" / "gate.html"
    result = json.loads(compare(scores, "--json", "--html", file).stdout)
    page = Page(file.read_text(encoding="utf-8"))
    names = f"Fail: {MODEL} against old", f"customer = {CUSTOMER}", f"header.{FIELD}", ID
    assert {*map(printable, names), result["worst_documents"][0]["explain"]} <= set(page.texts)
    assert {"0.9000", "-0.1000", "FAIL"} <= set(page.texts)
    tags = [tag for tag, _ in page.elements]
    assert tags.count("script") == 1 and "img" not in tags

    # Every overall figure failed, so each dot lies in the shade, whichever way is worse.
    shades = [float(a["width"][:-1]) for tag, a in page.elements if tag == "rect"]
    dots = [float(a["cx"][:-1]) for tag, a in page.elements if tag == "circle"]
    assert [0 < dot < shade < 50 for dot, shade in zip(dots[:6], shades, strict=False)] == [
        True
    ] * 6
