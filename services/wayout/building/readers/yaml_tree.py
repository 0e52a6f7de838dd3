"""YAML as dicts, lists and text that remember their lines.

Every scalar stays text, so that rooms called `007`, `no` or `1.10` keep their names, and no tag is obeyed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import yaml

from wayout.building.names import quoted
from wayout.building.readers.place import Place

MAX_CHARACTERS = 16_000_000
MAX_NESTING = 64
MAX_ALIASED_VALUES = 1_000_000  # that aliases stand for, all together
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NO_KEY = object()


class LinedDict(dict[str, Any]):
    __slots__ = ("lines",)
    lines: dict[str, int]


class LinedList(list[Any]):
    __slots__ = ("lines",)
    lines: dict[int, int]


@dataclass(slots=True)
class _Open:
    """A dict or list whose end has not come yet."""

    values: LinedDict | LinedList
    line: int
    anchor: str | None = None
    size: int = 1
    key: Any = _NO_KEY

    def __post_init__(self) -> None:
        self.values.lines = {}


def parse_yaml(text: str, at: Callable[[int | None], Place]) -> Any:
    """`at` gives the place of a line."""
    if len(text) > MAX_CHARACTERS:
        raise at(None).error(f"the YAML has more than {MAX_CHARACTERS:,} characters, which is the limit")
    try:
        documents = [document for document in _Tree(at).read(text) if document is not None]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        faulty = "".join(text.split("\n")[line - 1 : line])
        hint = " (indent with spaces, not tabs)" if "\t" in faulty else ""
        raise at(line).error(f"this is not valid YAML: {error.problem}{hint}") from None
    except yaml.YAMLError as error:
        raise at(None).error(f"this is not valid YAML: {str(error).splitlines()[0]}") from None
    if len(documents) > 1:
        raise at(None).error("there are several YAML documents, divided by '---'; keep one")
    return documents[0] if documents else None


class _Tree:
    def __init__(self, at: Callable[[int], Place]) -> None:
        self._at = at
        self._open = [_Open(LinedList(), 1)]
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._aliased = 0

    def read(self, text: str) -> Any:
        event: Any
        # Text pasted from a web page has no-break spaces, which YAML does not count as spaces.
        for event in yaml.parse(text.replace("\u00a0", " "), _LOADER):
            line = event.start_mark.line + 1
            if isinstance(event, yaml.ScalarEvent):
                is_nothing = not event.style and event.value in ("", "~")
                self._add(None if is_nothing else event.value, line, event.anchor, 1)
            elif isinstance(event, yaml.CollectionStartEvent):
                if len(self._open) > MAX_NESTING:
                    raise self._at(line).error(f"nested more than {MAX_NESTING} deep, which is the limit")
                values = LinedDict() if isinstance(event, yaml.MappingStartEvent) else LinedList()
                self._open.append(_Open(values, line, event.anchor))
            elif isinstance(event, yaml.CollectionEndEvent):
                done = self._open.pop()
                self._merge(done)
                self._add(done.values, done.line, done.anchor, done.size)
            elif isinstance(event, yaml.AliasEvent):
                self._add_alias(str(event.anchor), line)
        return self._open[0].values

    def _add(self, value: Any, line: int, anchor: str | None, size: int) -> None:
        if anchor:
            self._anchors[anchor] = value, size
        parent = self._open[-1]
        parent.size += size
        if isinstance(parent.values, LinedList):
            parent.values.lines[len(parent.values)] = line
            parent.values.append(value)
        elif parent.key is not _NO_KEY:
            parent.values[parent.key], parent.key = value, _NO_KEY
        elif not isinstance(value, str):
            raise self._at(line).error("a key must be plain text")
        elif value in parent.values:
            raise self._at(line).error(f"{quoted(value)} is given twice")
        else:
            parent.key, parent.values.lines[value] = value, line

    def _add_alias(self, anchor: str, line: int) -> None:
        if anchor not in self._anchors:
            raise self._at(line).error(f"the alias *{anchor[:40]} names nothing that ends above it")
        value, size = self._anchors[anchor]
        self._aliased += size
        if self._aliased > MAX_ALIASED_VALUES:
            raise self._at(line).error(f"aliases stand for more than {MAX_ALIASED_VALUES:,} values, which is the limit")
        self._add(value, line, None, size)

    def _merge(self, done: _Open) -> None:
        if isinstance(done.values, LinedDict) and "<<" in done.values:
            merged = done.values.pop("<<")
            for defaults in merged if isinstance(merged, list) else [merged]:
                if not isinstance(defaults, dict):
                    raise self._at(done.line).error("'<<' must be followed by keys and values")
                done.values.update(defaults | done.values)
