"""The shifts that exist, and how `--shift` names them."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from docscore.transforms.core.errors import UsageError

SHUFFLED_COPIES = 30
# A multilingual table of embeddings would swap words for their translations.
EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MASKED_LM = "google-bert/bert-base-multilingual-cased"


class Kind(NamedTuple):
    group: Literal["text", "layout", "image"]
    strength: float  # the default
    description: str
    strongest: float = 1


KINDS = {
    "lookalike": Kind("text", 0.25, "a character becomes one that looks like it"),
    "digits": Kind("text", 0.25, "a digit becomes another"),
    "deletion": Kind("text", 0.25, "a character is lost"),
    "embedding": Kind("text", 0.25, "a word becomes a near one by embedding"),
    "masked-lm": Kind("text", 0.25, "a word becomes one that a language model would put there"),
    "merge": Kind("layout", 1, "boxes that touch when grown take their joint box", 1000),
    "shuffle": Kind("layout", 1, "a page's entities swap boxes"),
    "move": Kind("layout", 1, "entities that shuffling did not upset go to empty space"),
    "background": Kind("image", 0.7, "the text stands on a photograph"),
    "warp": Kind("image", 0.5, "the page bends smoothly, and its boxes with it"),
}


@dataclass(frozen=True)
class Shift:
    name: str
    kind: str
    strength: float
    copies: int = 1


def parse_shifts(texts: Sequence[str], shuffled_copies: int = SHUFFLED_COPIES) -> tuple[Shift, ...]:
    """Read `KIND` or `KIND:STRENGTH`. A kind asked for at several strengths is named with each."""
    asked = dict.fromkeys(_parse(part) for text in texts for part in text.split(","))
    times = Counter(kind for kind, _ in asked)
    shifts = []
    for kind, strength in asked:
        name = kind if times[kind] == 1 else f"{kind}-{strength!r}".removesuffix(".0")
        shifts.append(Shift(name, kind, strength, shuffled_copies if kind == "shuffle" else 1))
    return tuple(shifts)


def kind_of(name: str) -> str | None:
    """Return the kind of the shift with this name, or None if docscore has no such shift."""
    return next((kind for kind in KINDS if name == kind or name.startswith(f"{kind}-")), None)


def _parse(text: str) -> tuple[str, float]:
    kind, colon, given = text.strip().partition(":")
    if kind not in KINDS:
        raise UsageError(f"There is no shift {kind!r}. Choose from: {', '.join(KINDS)}.")
    try:
        strength = float(given if colon else KINDS[kind].strength)
    except ValueError:
        strength = math.nan
    if not 0 <= strength <= KINDS[kind].strongest:
        raise UsageError(
            f"--shift {text}: the strength must be a number from 0 to {KINDS[kind].strongest}."
        )
    return kind, strength
