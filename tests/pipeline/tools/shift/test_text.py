import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from docscore.tools.shift.copies import Draws
from docscore.tools.shift.text import edit_characters, swap_words
from tests.pipeline.tools.shift.study import flat, word

KINDS = ("lookalike", "digits", "deletion")


def page_of(texts):
    return flat([{"document_id": "a", "words": [word(text, (0, 0, 1, 1)) for text in texts]}])


def edited(texts, kind, strength=1, seed=0):
    return edit_characters(page_of(texts), strength, Draws(seed, kind, 1)).to_pylist()


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=40)
@given(st.lists(st.text(max_size=8), min_size=1, max_size=6), st.integers())
def test_a_word_takes_one_edit_at_most_and_never_vanishes(kind, texts, seed):
    for old, new in zip(texts, edited(texts, kind, seed=seed), strict=True):
        assert Levenshtein.distance(old, new) <= 1
        assert bool(new.strip()) == bool(old.strip())


@pytest.mark.parametrize("kind", KINDS)
def test_the_strength_is_the_share_of_words_changed_and_a_stronger_shift_adds_to_a_weaker(kind):
    texts = ["Box12"] * 4000
    weak, strong = edited(texts, kind, 0.2), edited(texts, kind, 0.6)
    assert 1 - weak.count("Box12") / 4000 == pytest.approx(0.2, abs=0.025)
    assert 1 - strong.count("Box12") / 4000 == pytest.approx(0.6, abs=0.025)
    assert all(mild in ("Box12", harsh) for mild, harsh in zip(weak, strong, strict=True))
    assert "Box12" not in edited(texts, kind, 1)
    assert edited(texts, kind, 0.2, seed=1) != weak


def test_a_changed_number_keeps_its_form():
    changed = set(edited(["1.5"] * 300, "digits"))
    assert changed == {f"{n}.5" for n in "23456789"} | {f"1.{n}" for n in "12346789"}
    assert edited(["Total"], "digits") == ["Total"]


def test_look_alikes_are_those_of_ocr():
    assert set(edited(["0"] * 50, "lookalike")) == {"O", "o", "D"}


def test_a_swapped_word_takes_the_case_and_punctuation_of_the_old_one():
    def suggest(pages, chosen):
        return [["sum"] for _ in chosen]

    pages = page_of(["TOTAL:", "(Total)", "total", "12.50", "A4-paper", "kg", "Größe"])
    swapped = swap_words(pages, 1, Draws(0, "embedding", 1), suggest).to_pylist()
    assert swapped == ["SUM:", "(Sum)", "sum", "12.50", "A4-paper", "kg", "Sum"]
