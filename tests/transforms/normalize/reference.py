"""White space and numbers as docs/values.md words them, in regular expressions and Decimal."""

import ipaddress
import re
import unicodedata
from decimal import Decimal

_WHOLE = r"\d*|\d{1,3}(?P<group>[., '])\d{3}(?:(?P=group)\d{3})*|\d\d?(?:,\d\d)+,\d{3}"
_NUMBER = re.compile(rf"(?P<sign>[-+]?)(?P<whole>{_WHOLE})(?:(?P<mark>[.,])(?P<part>\d+))?")


def tidy(text):
    return " ".join(unicodedata.normalize("NFC", text).split())


def spell(number):
    text = f"{number:f}"
    text = text.rstrip("0").rstrip(".") if "." in text else text
    return "0" if text == "-0" else text


def plain_number(text, decimal_mark=None):
    """The reading of an `auto` field, or None. `decimal_mark` is the locale's."""
    if re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", text):
        if decimal_mark is None:
            return None
        if text[-4] != decimal_mark:
            text = text[:-4] + text[-3:]
    found = _NUMBER.fullmatch(text)
    if not found or not re.search(r"\d", text) or _is_address(text.lstrip("+-")):
        return None
    sign, whole, mark, part = found.group("sign", "whole", "mark", "part")
    if (mark and mark in whole) or re.match("0.", whole) or (sign == "+" and not mark):
        return None
    return spell(Decimal(f"{sign}0{re.sub(r'[^0-9]', '', whole)}.{part or 0}"))


def _is_address(text):
    try:
        ipaddress.IPv4Address(text)
    except ValueError:
        return False
    return all(len(group) == 3 for group in text.split(".")[1:])
