import io
import json

import pytest
from rich.console import Console
from rich.text import Text

from wayout.cli import output

HEADINGS = ["room", "tries", "route"]
ROWS = [["会议室", "1,200", Text("a → b", style="bold")], ["[red]hall", "7", "a"]]
LINES = [" room        tries   route", "─" * 27, " 会议室      1,200   a → b", " [red]hall       7   a"]


def test_a_table_is_laid_out_alike_on_a_terminal_and_in_a_pipe(capsys, monkeypatch):
    for is_terminal in (False, True):
        screen = io.StringIO()
        monkeypatch.setattr(output, "console", Console(file=screen, force_terminal=is_terminal, width=80))
        output.print_table(HEADINGS, ROWS, left=(0, 2))
        printed = Text.from_ansi(screen.getvalue()).plain if is_terminal else capsys.readouterr().out
        assert [line.rstrip() for line in printed.splitlines()] == LINES


def test_a_long_last_cell_is_whole_and_widens_no_other_line(capsys):
    output.print_table(["room", "doors"], [["hub", "x " * 10_000 + "y"], ["lab", "hub"]], left=(0, 1))
    assert capsys.readouterr().out.splitlines()[2:] == [" hub    " + "x " * 10_000 + "y", " lab    hub"]


def test_empty_last_cells_leave_no_trailing_spaces(capsys):
    output.print_table(["", "A", "B"], [["A", "400", ""], ["B", "", ""]])
    assert capsys.readouterr().out.splitlines()[2:] == [" A   400", " B"]


@pytest.mark.parametrize("count", [0, 1, 10_000, 20_001])
def test_a_list_in_parts_is_one_json_value(capsys, count):
    rows = [{"room": "Straße", "move": move} for move in range(count)]
    output.print_json_list(iter(rows))
    assert capsys.readouterr().out == json.dumps(rows) + "\n"
