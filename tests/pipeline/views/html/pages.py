"""Reading a page without a browser, and running commands."""

import json
import xml.etree.ElementTree as tree
from html.parser import HTMLParser
from pathlib import Path

from click.testing import CliRunner

from docscore.cli import main

_NEVER_CLOSED = {"meta", "link", "input", "img"}

# As a field's name, an id, a slice's value or a model's version.
HOSTILE = (
    "</script><script>window.injected=1</script>",
    '"><img src=x onerror=window.injected=1>',
    "it's $(echo a) `echo b` {{7*7}} <!--",
    "-\x1b[31mred\u202e\nline",
)


def docscore(*arguments, exit_code=0):
    result = CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


def wrong_fields(explain_arguments):
    [score] = json.loads(docscore(*explain_arguments, "--json").stdout)["scores"]
    values = (value for group in score["groups"] for value in group["values"])
    return [value["field"] for value in values if value["outcome"] == "wrong"]


def report_of(output, *flags):
    docscore("report", output, "--html", path := Path(output).with_name("page.html"), *flags)
    return Page(path)


def text_of(element):
    return " ".join("".join(element.itertext()).split())


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self._builder = tree.TreeBuilder()
        self.source = Path(path).read_text(encoding="utf-8")
        self.feed(self.source)
        self.root = self._builder.close()

    def handle_starttag(self, tag, attributes):
        self._builder.start(tag, {name: value or "" for name, value in attributes})
        if tag in _NEVER_CLOSED:
            self._builder.end(tag)

    def handle_endtag(self, tag):
        self._builder.end(tag)

    def handle_data(self, data):
        self._builder.data(data)

    def __getitem__(self, name):
        return self.root.find(f".//*[@id='{name}']")

    @property
    def data(self):
        return json.loads(self["data"].text)

    @property
    def verdict(self):
        return self["verdict"].get("class").split()[1], text_of(self["verdict"].find(".//h1"))

    def text(self, name):
        return text_of(self[name])

    def tile(self, name):
        tile = self[f"tile-{name}"]
        return None if tile is None else [text_of(line) for line in tile.iter("dd")]

    def rows(self, section):
        table = self[section].find(".//table")
        headings = [text_of(cell) for cell in table.find("thead/tr")]
        rows = table.findall("tbody/tr")
        return [dict(zip(headings, map(text_of, row), strict=True)) for row in rows]

    def commands(self, section):
        return [code.text for code in self[section].findall(".//div[@class='command']/code")]
