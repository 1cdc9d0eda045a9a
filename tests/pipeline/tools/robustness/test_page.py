import base64
from html.parser import HTMLParser

import pytest

from tests.pipeline.tools.shift.study import (
    copy_labeled_words,
    docscore,
    pixels,
    read,
    receipt,
    shift,
    write,
)

MARKUP = '<script>alert(1)</script>"\x1b[2J'
SHOWN = MARKUP.replace("\x1b", "\\x1b")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text.strip())

    def all(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A model that is blind to changed digits, on pages with markup in a word and a field."""
    folder, pages = tmp_path_factory.mktemp("page"), [receipt(n) for n in range(3)]
    for page in pages:
        page["words"][0]["text"] = "<script>"
        page["words"][-1]["field"] = MARKUP
    shift(write(folder / "in.parquet", pages), folder / "out", "--shift", "digits:1")
    stale = [page | {"document_id": f"{page['document_id']}~shift~digits~1"} for page in pages]
    answers = write(folder / "answers.parquet", copy_labeled_words(pages + stale, MARKUP))
    inputs = ("--ground-truth", folder / "out/ground_truth", "--predictions", answers)
    docscore("run", *inputs, "--output", folder / "tables")
    return folder


def page_of(folder, *flags):
    printed = docscore("robustness", folder / "tables", "--html", folder / "page.html", *flags)
    assert SHOWN in printed.stdout and "\x1b" not in printed.stdout
    return Page(folder / "page.html")


def test_the_page_gives_the_drop_and_holds_no_words_unless_asked(folder):
    page = page_of(folder)
    assert "▼ 62.5 (62.5 to 62.5)" in page.texts
    assert not page.all("svg") and "Shop" not in page.texts


def test_a_page_is_shown_before_and_after_and_users_text_stays_text(folder):
    page = page_of(folder, "--shifted", folder / "out", "--document", "r1")
    after = read(folder / "out/pages/digits")[1]["words"][2]["text"]
    assert page.texts.index("PO-1001") < page.texts.index(after)
    assert sum(rect.get("class") == "changed" for rect in page.all("rect")) == 2 * 5
    assert {"<script>", SHOWN} <= set(page.texts)
    assert len(page.all("script")) == 1  # the frame's own


def test_images_are_embedded(folder):
    shift(folder / "in.parquet", folder / "drawn", "--shift", "digits:1", "--images", "render")
    links = [image["href"] for image in page_of(folder, "--shifted", folder / "drawn").all("image")]
    before, after = (pixels(base64.b64decode(link.partition(",")[2])) for link in links)
    assert before.shape == (900, 720, 3) and (before != after).any()


def test_pictures_that_cannot_be_found_say_so(folder):
    def refusal(*flags):
        arguments = ("robustness", folder / "tables", "--html", folder / "no.html", *flags)
        return docscore(*arguments, exit_code=2).stderr

    assert "not an output of `docscore shift`" in refusal("--shifted", folder)
    assert "no original page of that" in refusal("--shifted", folder / "out", "--document", "r9")
    assert not (folder / "no.html").exists()
