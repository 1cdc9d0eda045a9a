import re
from pathlib import Path

import pytest

from docscore.transforms.tables.reference import reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def read(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_the_tables_page_matches_the_declarations():
    assert read("tables.md").endswith(reference())


def test_the_python_examples_run(capsys):
    exec("\n".join(re.findall(r"```python\n(.*?)```", read("python.md"), re.DOTALL)), {})
    assert "order PO-1234 PO-1235 wrong" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_design_page_names_only_files_that_exist():
    paths = set(re.findall(r"`((?:pipeline|transforms|tests)/[\w/.]+)`", read("design.md")))
    assert len(paths) > 50
    assert {path for path in paths if not (ROOT / path).exists()} == {"transforms/a/b.py"}
