"""Text shifts. The strength is the chance of change for each word that the shift can change."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docscore.transforms.core.arrays import Array, flags

from .copies import Draws
from .pages import Pages

Choice = TypeVar("Choice")

# Takes the positions of some words, and returns the words that may replace each.
Suggest = Callable[[Pages, Array], Sequence[Sequence[str]]]

# What OCR confuses. Each stays readable on a picture, which a Cyrillic `а` for `a` would not.
_PAIRS = "O0 o0 D0 l1 I1 i1 lI Z2 z2 A4 S5 s5 G6 b6 T7 B8 g9 q9 ce ao uv nh EF CG UV MN PR tf"
_LOOKALIKES = {
    character: "".join(pair.replace(character, "") for pair in _PAIRS.split() if character in pair)
    for character in _PAIRS.replace(" ", "")
}

# Three letters or more, with only punctuation around them.
_PLAIN_WORD = r"^[^\pL\pN]*\pL{3,}[^\pL\pN]*$"
_LETTERS = re.compile(r"[^\W\d_]+")


def _replace_lookalike(word: str, where: float, which: float) -> str:
    place = _pick([i for i, character in enumerate(word) if character in _LOOKALIKES], where)
    return word[:place] + _pick(_LOOKALIKES[word[place]], which) + word[place + 1 :]


def _change_digit(word: str, where: float, which: float) -> str:
    place = _pick([i for i, character in enumerate(word) if "0" <= character <= "9"], where)
    # A number keeps its length: its first digit does not become 0.
    digits = "0123456789" if word[place - 1 : place].isdigit() else "123456789"
    return word[:place] + _pick(digits.replace(word[place], ""), which) + word[place + 1 :]


def _delete_character(word: str, where: float, _: float) -> str:
    place = _pick([i for i, character in enumerate(word) if not character.isspace()], where)
    return word[:place] + word[place + 1 :]


_EDITS = {
    "lookalike": (f"[{''.join(_LOOKALIKES)}]", _replace_lookalike),
    "digits": ("[0-9]", _change_digit),
    "deletion": (r"(?s)[\pL\pN\pP\pS].*[\pL\pN\pP\pS]", _delete_character),
}


def edit_characters(pages: Pages, strength: float, draws: Draws) -> pa.Array:
    pattern, edit = _EDITS[draws.kind]
    chosen = _choose(pages, pattern, strength, draws)
    keys = pages.word_keys[chosen]
    where, which = (draws.uniform(keys, purpose).tolist() for purpose in ("where", "which"))
    words = pages.content.texts.take(chosen).to_pylist()
    return _replaced(pages, chosen, list(map(edit, words, where, which)))


def swap_words(pages: Pages, strength: float, draws: Draws, suggest: Suggest) -> pa.Array:
    """Return the texts with some words replaced, keeping their case and punctuation."""
    chosen = _choose(pages, _PLAIN_WORD, strength, draws)
    words = pages.content.texts.take(chosen).to_pylist()
    which = draws.uniform(pages.word_keys[chosen], "which")
    for index, candidates in enumerate(suggest(pages, chosen)):
        if candidates:
            old = letters_of(words[index])
            new = _cased_like(old, _pick(candidates, which[index]))
            words[index] = words[index].replace(old, new, 1)
    return _replaced(pages, chosen, words)


def letters_of(word: str) -> str:
    return "".join(_LETTERS.findall(word)[:1])


def _cased_like(old: str, new: str) -> str:
    if old.isupper():
        return new.upper()
    return new.capitalize() if old[:1].isupper() else new.lower()


def _choose(pages: Pages, pattern: str, strength: float, draws: Draws) -> Array:
    drawn = np.flatnonzero(draws.uniform(pages.word_keys, "whether") < strength)
    fits = pc.match_substring_regex(pages.content.texts.take(drawn), pattern)
    return np.asarray(drawn[flags(fits)])


def _pick(choices: Sequence[Choice], draw: float) -> Choice:
    return choices[int(draw * len(choices))]


def _replaced(pages: Pages, chosen: Array, words: list[str]) -> pa.Array:
    mask = np.zeros(len(pages.word_keys), bool)
    mask[chosen] = True
    return pc.replace_with_mask(pages.content.texts, mask, pa.array(words, pa.string()))
