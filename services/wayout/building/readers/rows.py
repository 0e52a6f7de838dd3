"""Splits a table's text into rows of cells."""

import csv
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from wayout.building.readers.source import Source

SEPARATORS = ("\t", ";", "|", ",", " ")
_RULE = re.compile(r"[-=:+| ]{3,}")  # under the header of a Markdown table


class Row(NamedTuple):
    line: int
    cells: list[str]


def split_rows(source: Source, text: str, separator: str) -> Iterator[Row]:
    """Cells lose their stray spaces. Empty rows, rules and `# comments` are left out."""
    if separator == " ":
        text = "\n".join(line.strip() for line in text.replace("\t", " ").split("\n"))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            cells = list(map(str.strip, cells))
            if any(cells) and not _is_remark(cells):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise source.at(line).error("a cell here never ends: is a closing quote missing?") from None


def _is_remark(cells: list[str]) -> bool:
    if cells[0].startswith(("#", "```")) and not any(cells[1:]):
        return True
    return "---" in "".join(cells[:2]) and all(_RULE.fullmatch(cell) for cell in cells if cell)
