"""Numbers, yes and no, and headings, as people type them."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache
from numbers import Real

from wayout.building.names import quoted
from wayout_protocol.errors import WayoutError

_PLAIN = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_COULD_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?P<group>[.,' \u2019])\d{3}((?P=group)\d{3})*((?!(?P=group))[.,]\d+)?")
_TYPESET = str.maketrans("−–\u00a0\u2009\u202f", "--   ")

YES = {"yes", "y", "true", "t", "1", "1.0", "on"}
NO = {"no", "n", "false", "f", "0", "0.0", "off"}


@lru_cache(256)
def keyword(heading: str) -> str:
    """`One way`, `one-way` and `ONE_WAY` are all `one_way`."""
    return re.sub(r"[\s_-]+", "_", heading.strip().casefold())


def looks_like_number(text: str) -> bool:
    text = text.translate(_TYPESET)
    return any(form.fullmatch(text) for form in (_PLAIN, _DECIMAL_COMMA, _GROUPED))


def has_decimal_commas(texts: Iterable[str]) -> bool:
    """Whether some number, such as 2,5, can only be read with a decimal comma."""
    with_comma = (text.translate(_TYPESET) for text in texts if "," in text)
    return any(_DECIMAL_COMMA.fullmatch(text) and not _COULD_BE_THOUSANDS.fullmatch(text) for text in with_comma)


def to_number(value: object, what: str, decimal_commas: bool = False) -> float:
    """A finite number. `decimal_commas` says what the rest of the file uses, which settles 1,250."""
    try:
        if isinstance(value, str):
            number = _read_number(value, what, decimal_commas)
        else:
            number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    except OverflowError:
        number = math.inf
    if not math.isfinite(number):
        raise WayoutError(f"{what} must be a number, not {quoted(value)}")
    return number


def to_chance(value: object, what: str, decimal_commas: bool = False) -> float:
    if isinstance(value, str) and value.endswith("%"):
        chance = to_number(value[:-1], what, decimal_commas) / 100
    else:
        chance = to_number(value, what, decimal_commas)
    if not 0 <= chance <= 1:
        raise WayoutError(f"{what} is a chance from 0 to 1 (or 0% to 100%), not {quoted(value)}")
    return chance


def to_flag(value: object, what: str) -> bool:
    word = str(value).strip().casefold()
    if word not in YES and word not in NO:
        raise WayoutError(f"{what} must be yes or no, not {quoted(value)}")
    return word in YES


@lru_cache(4096)  # most files have few different numbers
def _read_number(text: str, what: str, decimal_commas: bool) -> float:
    text = text.strip().translate(_TYPESET)
    if ("." if decimal_commas else ",") in text and _COULD_BE_THOUSANDS.fullmatch(text):
        whole, rest = re.split("[.,]", text)
        decimal = f"{whole},{rest}" if decimal_commas else f"{whole}.{rest}"
        raise WayoutError(f"{what} {text!r} is ambiguous: write {whole}{rest} or {decimal}")
    if _PLAIN.fullmatch(text) or _DECIMAL_COMMA.fullmatch(text):
        return float(text.replace(",", "."))
    if grouped := _GROUPED.fullmatch(text):
        return float(text.replace(grouped["group"], "").replace(",", "."))
    return math.nan
