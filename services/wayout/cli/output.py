"""Printing. Names come from users' files, so nothing printed here is read as markup."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import click
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from wayout_protocol.errors import WayoutError
from wayout_protocol.files import write_atomically

console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
errors = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)

_AT_ONCE = 10_000  # rows in one write
_MOST_STYLED = 500  # rows; Rich takes a millisecond for each
_LONGEST_RULE = 200


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False), flush=True)


def print_json_list(values: Iterable[Any]) -> None:
    """As `print_json(list(values))`, without holding them all."""
    parts = (json.dumps(batch, allow_nan=False)[1:-1] for batch in _batches(values))
    print("[" + next(parts, ""), end="")
    for part in parts:
        print(",", part, end="")
    print("]", flush=True)


def print_lines(lines: Iterable[str]) -> None:
    for batch in _batches(lines):
        print("\n".join(batch), flush=True)


def _batches(values: Iterable[Any]) -> Iterator[list[Any]]:
    rest = iter(values)
    return iter(lambda: list(islice(rest, _AT_ONCE)), [])


def number(value: float | None) -> str:
    """Seven significant digits: enough to tell routes apart, and 499.9999975 reads as 500."""
    return "?" if value is None else f"{value + 0.0:.7g}"


def is_styled(rows: int) -> bool:
    """Whether a table of that many rows gets colours, and is folded to the terminal's width."""
    return console.is_terminal and rows <= _MOST_STYLED


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[str | Text]], title: str = "", left: Collection[int] = (0,)
) -> None:
    """Columns are right-aligned but for those in `left`. No cell is ever cut short."""
    rows = list(rows)
    if title:
        console.print(title, style="bold")
    if not is_styled(len(rows)):
        _print_plain([headings, *rows], left)
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for index, heading in enumerate(headings):
        table.add_column(Text(heading), justify="left" if index in left else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(cell) if isinstance(cell, str) else cell for cell in row))
    console.print(table, soft_wrap=False)


def _print_plain(rows: Sequence[Sequence[str | Text]], left: Collection[int]) -> None:
    columns, rule = [], -1
    for index in range(len(rows[0])):
        cells = [str(row[index]) for row in rows]
        widths = {cell: len(cell) if cell.isascii() else cell_len(cell) for cell in set(cells)}
        widest = max(widths.values())
        rule += widest + 3
        if index not in left:
            padded = {cell: " " * (widest - width) + cell for cell, width in widths.items()}
        elif index < len(rows[0]) - 1:
            padded = {cell: cell + " " * (widest - width) for cell, width in widths.items()}
        else:  # one long cell at the end must not widen every line
            padded = {cell: cell for cell in widths}
        columns.append(map(padded.__getitem__, cells))
    lines = (" " + "   ".join(row).rstrip(" ") for row in zip(*columns, strict=True))
    print_lines([next(lines), "─" * min(rule, _LONGEST_RULE)])
    print_lines(lines)


def check_writable(file: Path, force: bool) -> None:
    if file.exists() and not force:
        raise WayoutError(f"{file} is there already: choose another name, or add --force to replace it")


def write_file(file: Path, content: bytes, force: bool) -> None:
    check_writable(file, force)
    try:
        write_atomically(file, content)
    except OSError as error:
        raise WayoutError(f"{file} cannot be written: {error.strerror}") from None
    click.echo(f"Wrote {file}", err=True)
