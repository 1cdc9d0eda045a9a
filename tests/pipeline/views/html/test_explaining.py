"""The suggested `docscore explain` commands, and the page that `explain` writes."""

import json
import subprocess

import pytest

from docscore.views.commands import ExplainCommands, shell_word
from tests.pipeline.views.html import cases
from tests.pipeline.views.html.pages import HOSTILE, Page, docscore, text_of
from tests.transforms.publish.nights import Nights, day, label, labels, prediction, predictions


def as_bash_reads(words):
    printed = subprocess.run(
        ["bash", "-c", f"printf '%s\\0' {words}"], capture_output=True, check=True
    )
    return printed.stdout.decode().split("\0")[:-1]


def test_any_text_is_one_printable_word():
    texts = [*HOSTILE, "", "a b", "é\tf0", "\\", "*", "~", "!1", "#"]
    words = " ".join(map(shell_word, texts))
    assert words.isprintable()
    assert as_bash_reads(words) == texts


@pytest.mark.parametrize("position", range(len(HOSTILE)))
def test_the_command_finds_a_document_with_a_hostile_id(scored, position):
    name = f"{HOSTILE[position]}8-{position}"
    command = ExplainCommands(scored(cases.hostile).output).command(name, day(8), HOSTILE[1])
    _, verb, *arguments = as_bash_reads(command)
    [score] = json.loads(docscore(verb, "--json", *arguments).stdout)["scores"]
    assert (score["document_id"], score["wrong"]) == (name, 1)


def test_each_day_takes_the_settings_of_the_run_that_last_scored_it(tmp_path):
    nights = Nights(tmp_path).write(labels(3) + labels(3, 1), predictions(3) + predictions(3, 1))
    nights.run(nights.config("[quality]\nbeta = 0.9"))
    nights.run("--date", day(1))
    commands = ExplainCommands(nights.output)
    assert commands.command("0-1", day(0)).endswith(f"--config {nights.output}/_runs/000001.json")
    assert commands.command("1-1", day(1)).endswith(f"--predictions {nights.predicted}")
    assert commands.command("5-1", day(5)).endswith("--predictions PREDICTIONS")


def test_the_page_marks_the_characters_that_differ(tmp_path):
    truth = {"po": "PO-1234", "note": HOSTILE[1], "gone": "x"}
    read = {"po": "P0-12345", "note": HOSTILE[1], "gone": None}
    nights = Nights(tmp_path).write([label(0, header=truth)], [prediction(0, header=read)])
    inputs = "--ground-truth", nights.truth, "--predictions", nights.predicted
    said = docscore("explain", "0-0", *inputs, "--html", tmp_path / "page.html").stdout
    page = Page(tmp_path / "page.html")
    rows = {text_of(row[0]): row for row in page.root.findall(".//tbody/tr")}
    marked = {
        name: [[m.text for m in cell.iter("mark")] for cell in rows[name][1:3]] for name in truth
    }
    assert marked == {"po": [["O"], ["0", "5"]], "note": [[], []], "gone": [["x"], []]}
    assert [text_of(cell) for cell in rows["po"][1:4]] == ["PO-1234", "P0-12345", "wrong"]
    assert text_of(rows["note"][2]) == HOSTILE[1]
    [line] = (line for line in said.splitlines() if line.startswith("Q = "))
    assert line in text_of(page.root)
