"""What Babel's locale data says about numbers, dates and currencies."""

import functools
import re
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..core.arrays import Array
from ..core.compiled import helper

if TYPE_CHECKING:
    from babel import Locale

# What a locale says of the mark in `1.234`, and of the order in `03/04/26`.
UNSETTLED, DECIMAL, GROUPING, DAY_FIRST, MONTH_FIRST, YEAR_FIRST = range(6)

_SIGN_SLOTS = 4096
NO_CURRENCIES = np.zeros(_SIGN_SLOTS, np.int64)

# Currencies as their own countries write them. Babel has most, but spread over hundreds of
# locales that take seconds to load.
_HOME_SIGNS = (
    "euro euros dollar dollars Fr SFr kr Dkr Nkr Skr zł Kč Ft lei лв kn KM din RSD ден грн руб р "
    "TL Rp RM Rs R S/ Bs Gs Ksh USh TSh đ 円 元 원 บาท US$ AU$ C$ S$ R$ RD$ E£ GH₵ د.إ ر.س ج.م"
)
_CURRENCY_CHARACTERS = "$¢£¤¥֏؋৳฿៛﷼＄￠￡￥￦" + "".join(map(chr, range(0x20A0, 0x20C1)))


class Conventions(NamedTuple):
    """How a locale reads the mark in `1.234` and in `1,234`, and the order of `03/04/26`."""

    dot: int = UNSETTLED
    comma: int = UNSETTLED
    order: int = UNSETTLED


@functools.cache
def load(locale: str) -> "Locale":
    from babel import Locale  # a run with no locale and no declared type never needs Babel

    return Locale.parse(locale.replace("-", "_"))


@functools.cache
def conventions(locale: str | None) -> Conventions:
    if locale is None:
        return Conventions()
    symbols = load(locale).number_symbols["latn"]
    meanings = {
        symbols.get("currencyGroup"): GROUPING,
        symbols["group"]: GROUPING,
        symbols["decimal"]: DECIMAL,
    }
    pattern = re.sub("'.*?'", "", load(locale).date_formats["short"].pattern)
    orders = {"d": DAY_FIRST, "M": MONTH_FIRST, "y": YEAR_FIRST}
    order = next(orders[letter] for letter in pattern if letter in orders)
    return Conventions(meanings.get(".", UNSETTLED), meanings.get(",", UNSETTLED), order)


@functools.cache
def currency_table(locale: str | None) -> Array:
    """Return a hash table of the currency signs of English and `locale`, for a kernel to probe."""
    signs = {*load("en").currencies, *_HOME_SIGNS.split(), *_CURRENCY_CHARACTERS}
    for name in ("en", locale or "en"):
        signs.update(load(name).currency_symbols.values())
    table = NO_CURRENCIES.copy()
    for sign in {re.sub("[\u200e\u200f]", "", sign) for sign in signs}:
        # A sign is known in any case, and with or without its dots.
        for variant in {sign, sign.lower(), sign.upper(), sign.title()}:
            word = functools.reduce(extend_hash, variant.replace(".", "").encode().lower(), 0)
            table[find_slot(table, word)] = word
    return table


@helper
def extend_hash(word: int, byte: int) -> int:
    return (word * 263 + byte + 1) & ((1 << 54) - 1)


@helper
def find_slot(table: Array, word: int) -> int:
    """Return the slot that holds the hash of a sign, or else the empty slot where it belongs."""
    slot = word % _SIGN_SLOTS
    while table[slot] != word and table[slot] != 0:
        slot = (slot + 1) % _SIGN_SLOTS
    return slot
