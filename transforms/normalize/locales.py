"""What Babel's locale data says about numbers, dates and currencies."""

import functools
import re
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .characters import (
    DAY_FIRST,
    DECIMAL,
    GROUPING,
    MONTH_FIRST,
    SIGN_HASH_FACTOR,
    SIGN_HASH_MASK,
    SIGN_SLOTS,
    UNSETTLED,
    YEAR_FIRST,
)

if TYPE_CHECKING:
    from babel import Locale


# Currencies as their own countries write them. Babel has most, but spread over hundreds of
# locales that take seconds to load.
_HOME_SIGNS = (
    "euro euros dollar dollars Fr SFr kr Dkr Nkr Skr zł Kč Ft lei лв kn KM din RSD ден грн руб р "
    "TL Rp RM Rs R S/ Bs Gs Ksh USh TSh đ 円 元 원 บาท US$ AU$ C$ S$ R$ RD$ E£ GH₵ د.إ ر.س ج.م"
)
_CURRENCY_CHARACTERS = "$¢£¤¥֏؋৳฿៛﷼＄￠￡￥￦" + "".join(map(chr, range(0x20A0, 0x20C1)))


class Conventions(NamedTuple):
    """What the mark is in `1.234` and in `1,234`, and the order of `03/04/26`."""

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
def currency_signs(locale: str | None) -> frozenset[str]:
    """ISO codes, currency characters, and the signs in use in English and in `locale`."""
    signs = {*load("en").currencies, *_HOME_SIGNS.split(), *_CURRENCY_CHARACTERS}
    for name in ("en", locale or "en"):
        signs.update(load(name).currency_symbols.values())
    return frozenset(re.sub("[\u200e\u200f]", "", sign) for sign in signs)


@functools.cache
def currency_table(locale: str | None) -> NDArray[np.int64]:
    """The signs in any case and without dots, as a hash table that a kernel can probe."""
    table = [0] * SIGN_SLOTS
    for sign in currency_signs(locale):
        for spelling in {sign, sign.lower(), sign.upper(), sign.title()}:
            word = 0
            for byte in spelling.replace(".", "").encode().lower():
                word = (word * SIGN_HASH_FACTOR + byte + 1) & SIGN_HASH_MASK
            slot = word % SIGN_SLOTS
            while table[slot] not in (0, word):
                slot = (slot + 1) % SIGN_SLOTS
            table[slot] = word
    return np.array(table, np.int64)
