"""What a room or a door may be called."""

import difflib
import re
import unicodedata
from bisect import bisect
from collections.abc import Collection, Iterable, Sequence
from itertools import islice

from wayout_protocol.errors import WayoutError
from wayout_protocol.limits import MAX_NAME_LENGTH

# Control codes, line separators, marks that reorder the text around them, and halves of characters.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff]")
_MOST_NAMES_SEARCHED = 20_000
_MOST_LETTER_PAIRS = 500_000
_NEIGHBOURS = 50


def tidy(name: str) -> str:
    """One spelling for names that look alike: single plain spaces, and composed accents."""
    if not name.isascii():
        name = unicodedata.normalize("NFC", _INVISIBLE.sub("", name))
    return " ".join(name.split())


def likeness(name: str) -> str:
    """The same for names that are probably one name typed twice: `Hall`, `hall` and `hall.`"""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".,;") or name


def check_names(names: Sequence[str], kind: str) -> None:
    if not all(names):
        raise WayoutError(f"a {kind} has no name")
    if len(longest := max(names, key=len, default="")) > MAX_NAME_LENGTH:
        raise WayoutError(f"the {kind} name {quoted(longest)} is longer than {MAX_NAME_LENGTH} characters")
    if _UNPRINTABLE.search("".join(names)):
        culprit = next(filter(_UNPRINTABLE.search, names))
        raise WayoutError(f"the {kind} name {quoted(culprit)} holds a control character")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def numbered(names: Sequence[str]) -> list[str]:
    """The names, with #2, #3 after those that repeat. A name that is already unique never changes."""
    taken = set(names)
    if len(taken) == len(names):
        return list(names)
    last_number: dict[str, int] = {}
    unique = []
    for name in names:
        number = last_number.get(name, 0) + 1
        while number > 1 and f"{name}#{number}" in taken:
            number += 1
        last_number[name] = number
        unique.append(f"{name}#{number}" if number > 1 else name)
    return unique


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of an error message: the nearest known names, if any is near."""
    spelled = {word.casefold(): word for word in islice(known, _MOST_NAMES_SEARCHED)}
    typed = name.casefold()[:MAX_NAME_LENGTH]
    near = [typed] if typed in spelled else difflib.get_close_matches(typed, _candidates(typed, spelled))
    return f"; did you mean {' or '.join(repr(spelled[word]) for word in near)}?" if near else ""


def _candidates(typed: str, words: Collection[str]) -> set[str]:
    """Comparing with very many words would hold the environment up for seconds. A slip spares the start or the end."""
    if len(typed) * sum(map(len, words)) <= _MOST_LETTER_PAIRS:
        return set(words)
    found = set()
    for direction in (1, -1):
        in_order = sorted(word[::direction] for word in words)
        at = bisect(in_order, typed[::direction])
        first = max(min(at - _NEIGHBOURS, len(in_order) - 2 * _NEIGHBOURS), 0)
        found |= {word[::direction] for word in in_order[first : first + 2 * _NEIGHBOURS]}
    return found


def quoted(value: object) -> str:
    """A user's value in a message: short, and with control characters spelled out."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def some(names: Sequence[str], most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
