"""Door lists: a table with a row per door."""

import re
from itertools import chain
from typing import NamedTuple

from wayout.building.build import DOOR_COLUMNS, add_door_row
from wayout.building.draft import Draft
from wayout.building.model import Building
from wayout.building.names import quoted, suggestion
from wayout.building.readers.rows import SEPARATORS, Row, split_rows
from wayout.building.readers.source import Source
from wayout.building.values import NO, YES, has_decimal_commas, keyword, looks_like_number
from wayout_protocol.errors import WayoutError

MAX_LINES = 1_000_000
_HEADER_WITHIN = 20_000  # characters
_OTHER_SPELLINGS = {
    **dict.fromkeys(("source", "from_room"), "from"),
    **dict.fromkeys(("target", "to_room"), "to"),
    **dict.fromkeys(("distance", "length_m"), "length"),
    "oneway": "one_way",
    "door_name": "name",
}
_REMARKS = re.compile(r"(notes?|comments?|remarks?|description|id|index|row|no\.?|#|unnamed:_0)(_.*)?")
_ABOUT_PASSAGE = re.compile("way|direct|chance|prob|clos|lock|block|state|status")


class Header(NamedTuple):
    separator: str
    row: Row
    columns: list[str]


def find_header(source: Source) -> Header | None:
    for separator in SEPARATORS:
        for row in split_rows(source, source.text[:_HEADER_WITHIN], separator):
            columns = [_column(cell) for cell in row.cells]
            # Split at spaces, a title such as "Doors from lab to hall" would pass for a header.
            if {"from", "to"} <= set(columns) and (separator != " " or set(columns) <= set(DOOR_COLUMNS)):
                return Header(separator, row, columns)
    return None


def read(source: Source, header: Header) -> Building:
    if source.text.count("\n") > MAX_LINES:
        raise WayoutError(f"the door list has more than {MAX_LINES:,} lines, which is the limit")
    rows = [
        row
        for row in split_rows(source, source.text, header.separator)
        if row.line > header.row.line and row.cells != header.row.cells
    ]
    if not rows:
        raise WayoutError("there are no doors below the header")
    _check_widths(source, header, rows)
    used = _used_columns(source, header, rows)
    columns = {column: [row.cells[index] for row in rows] for column, index in used.items()}
    numbers = chain.from_iterable(columns.get(column, ()) for column in ("length", "opens", "reward"))
    decimal_commas, draft = has_decimal_commas(numbers), Draft()
    may_run_on = any("\n" in "".join(cells) for cells in columns.values())
    in_order = [columns.get(column, [None] * len(rows)) for column in DOOR_COLUMNS]
    for row, cells in zip(rows, zip(*in_order, strict=True), strict=True):
        try:
            if may_run_on and any(cell and "\n" in cell and header.separator in cell for cell in cells):
                raise WayoutError("a cell runs on over the next rows: is a closing quote missing?")
            add_door_row(draft, cells, decimal_commas)
        except WayoutError as error:
            raise source.at(row.line).error(error) from None
    if blank := columns.get("length", []).count(""):
        source.notes.append(f"Rows with an empty length, which counts as 1: {blank:,}.")
    return draft.build(source.name, source.goals)


def _column(heading: str) -> str:
    """`Length (m)` is the column `length`."""
    word = keyword(re.split(r"[(\[]", heading)[0].strip("#?: ") or heading)
    return _OTHER_SPELLINGS.get(word, word)


def _check_widths(source: Source, header: Header, rows: list[Row]) -> None:
    """A row of another width is refused: its cells may have slipped into the wrong columns."""
    named = max(index for index, column in enumerate(header.columns) if column) + 1
    widest = max(len(header.columns), len(rows[0].cells))
    for line, cells in (row for row in rows if len(row.cells) != named):
        too_long = any(cells[named:]) or len(cells) > widest
        if too_long or len(cells) < named:
            comma = too_long and header.separator == ","
            hint = '; put quotes round a cell that holds a comma, as in "2,5"' if comma else ""
            raise source.at(line).error(f"the header has {named} columns, but this row has {len(cells)}{hint}")


def _used_columns(source: Source, header: Header, rows: list[Row]) -> dict[str, int]:
    used: dict[str, int] = {}
    with source.at(header.row.line):
        for index, column in enumerate(header.columns):
            if column in used:
                raise WayoutError(f"two columns give {column!r}")
            if column in DOOR_COLUMNS:
                used[column] = index
            elif column:
                heading = quoted(header.row.cells[index])
                if _may_matter(column, [row.cells[index] for row in rows], header.columns):
                    raise WayoutError(
                        f"the column {heading} is not one of {', '.join(DOOR_COLUMNS)}, but looks as if it "
                        "matters. Rename it, or call it 'note' to leave it out" + suggestion(column, DOOR_COLUMNS)
                    )
                source.notes.append(f"Left out the column {heading}.")
    return used


def _may_matter(column: str, cells: list[str], columns: list[str]) -> bool:
    """Whether an unknown column could be a missing one by another name. Leaving that out would mislead."""
    cells = [cell.casefold() for cell in cells if cell]
    if not cells or _REMARKS.fullmatch(column):
        return False
    missing = [known for known in DOOR_COLUMNS if known not in columns]
    return bool(
        suggestion(column, missing)
        or _ABOUT_PASSAGE.search(column)
        or ("length" in missing and any(map(looks_like_number, cells)))
        or ("one_way" in missing and set(cells) <= YES | NO)
    )
