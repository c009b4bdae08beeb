"""The docs name only files, headings, commands and flags that exist."""

import pkgutil
import re
import shlex
from pathlib import Path

import click
import pytest

from redhand.cli import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^(`{3,})\w*\n(.*?)^\1$", re.DOTALL | re.MULTILINE)

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@every_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@every_page
def test_commands_and_flags_exist(page):
    blocks = "".join(block for _, block in FENCED.findall(page.read_text())).replace("\\\n", " ")
    typed = re.findall(r"^(?:\$ )?(?:[A-Z_]+=\S+ )*redhand ([a-z].*)", blocks, re.MULTILINE)
    for line in [*typed, *re.findall(r"`redhand ([^`\n]+)`", prose(page))]:
        words, command = shlex.split(line, comments=True), main
        while isinstance(command, click.Group) and words and re.fullmatch("[a-z]+", words[0]):
            command = command.get_command(click.Context(command), words.pop(0))
            assert command is not None, line
        options = command.get_params(click.Context(command))
        known = {flag for option in options for flag in (*option.opts, *option.secondary_opts)}
        assert {word for word in words if re.fullmatch(r"--[a-z-]+", word)} <= known, line


def test_the_readme_lists_every_page():
    assert [p.name for p in PAGES[1:] if f"(docs/{p.name})" not in PAGES[0].read_text()] == []


@every_page
def test_python_names_exist(page):
    text = "" if page.name == "rules.md" else page.read_text()
    for module, names in re.findall(r"from (redhand[\w.]*) import ([\w, ]+)", text):
        for name in names.split(","):
            assert pkgutil.resolve_name(f"{module}.{name.strip()}") is not None
