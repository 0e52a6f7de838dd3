"""No example escapes the tests, and what the prose names exists."""

import importlib
import re
import shlex

import click
import pytest

from tests.docs.pages import FOLLOWED_BY, NOT_RUN, PAGES, blocks, commands_in, steps, text_of
from tests.processes import ROOT
from wayout.cli.main import main

LOOKS_LIKE_A_COMMAND = r"^\s*(\$ |(wayout|docker|pip|python|make) [^\n]|import |from \S+ import )"


def prose(page):
    return re.sub(r"^```.*?^```", "", text_of(page), flags=re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES)
def test_every_example_is_in_a_block_that_is_run(page):
    assert not re.findall(r"\n\n(?: {4}|\t).*|\n *(?:```|~~~).*", prose(page)), "fence it, at the start of the line"
    for block in blocks(page):
        if block.language in ("sh", "console"):
            assert commands_in(block), block
        elif block.language != "python":
            assert block.language in ("", "csv", "ini", "json", "yaml"), "call it sh, console or python"
            assert not re.search(LOOKS_LIKE_A_COMMAND, block.text, re.MULTILINE), "call it sh, console or python"


def test_every_exception_still_applies():
    for beginning in NOT_RUN:
        assert any(beginning in text_of(page) for page in PAGES), beginning
    for (page, heading), tests in FOLLOWED_BY.items():
        assert steps(page, heading) and f'"{heading}")' in text_of(f"tests/{tests}"), heading


@pytest.mark.parametrize("page", PAGES)
def test_every_command_and_option_in_the_prose_exists(page):
    for line in re.findall(r"`(?:docker compose run --rm )?wayout ([^`]+)`", prose(page)):
        command, words = main, shlex.split(line)
        while isinstance(command, click.Group) and words and not words[0].isupper() and words[0][0] != "-":
            command = command.get_command(click.Context(command), words.pop(0))
            assert command, line
        known = {flag for option in command.params for flag in (*option.opts, *option.secondary_opts)}
        used = {word.strip("[]") for word in words if word.lstrip("[").startswith("--")}
        assert used <= known | {"--help"}, line


def test_every_benchmark_that_is_named_loads_and_has_the_options():
    named = [found for page in PAGES for found in re.findall(r"python -m (benchmarks\.\w+)([^`\n]*)", text_of(page))]
    assert named
    missing = set()
    for module, arguments in named:
        source = text_of(f"{module.replace('.', '/')}.py")
        assert all(f'"{option}"' in source for option in re.findall(r"--[\w-]+", arguments)), (module, arguments)
        assert '__name__ == "__main__"' in source
        try:
            importlib.import_module(module)
        except ModuleNotFoundError as error:
            assert not error.name.startswith(("wayout", "tests", "benchmarks"))
            missing.add(error.name)
    if missing:
        pytest.skip(f"some need {', '.join(sorted(missing))}")


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)(?:#([^)]*))?\)", text_of(page)):
        file = (ROOT / page).parent / target if target else ROOT / page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
