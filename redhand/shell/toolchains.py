"""Whose program a command runs, and so how its arguments read."""

from collections.abc import Iterator
from functools import cache
from itertools import chain

from redhand.languages import Conventions, Options, Role, Tool, installed, unread
from redhand.shell.commands import Command

_OF_ANY_LANGUAGE = Conventions(
    name="",
    title="",
    grammars={},
    pack="",
    tools=(
        Tool(Role.LINT, ("shellcheck", "pre-commit")),
        Tool(Role.SECURITY, ("semgrep", "gitleaks", "trivy")),
    ),
    script_runners=("make", "$(MAKE)", "just", "task"),
    options=Options(folders=("-C", "--dir"), others=("-f", "-j")),
)


def toolchains() -> list[Conventions]:
    return [*installed().values(), *unread.TOOLCHAINS, _OF_ANY_LANGUAGE]


def toolchain_of(program: str) -> Conventions:
    """A program that none lists, such as a project's script, may take the options of any."""
    return _by_program().get(program) or _unknown()


def options_in(command: Command) -> Iterator[tuple[str, str]]:
    """Each option with its value, and each operand with no option."""
    known = toolchain_of(command.program).options
    take_one = (*known.filters, *known.packages, *known.folders, *known.others)
    args = iter(command.args)
    for arg in args:
        option, equals, value = arg.partition("=")
        if not arg.startswith("-"):
            yield "", arg
        # For pnpm, `-r` is no module to load, as it is for the runners that pnpm starts.
        elif option in take_one and not equals and (command.program, option) != ("pnpm", "-r"):
            yield option, next(args, "")
        else:
            yield option, value


@cache
def _by_program() -> dict[str, Conventions]:
    return {
        program: toolchain
        for toolchain in toolchains()
        for program in chain(toolchain.script_runners, *(t.programs for t in toolchain.tools))
    }


@cache
def _unknown() -> Conventions:
    every = [toolchain.options for toolchain in toolchains()]
    options = Options(
        filters=tuple(name for own in every for name in own.filters),
        bare_filters=tuple(name for own in every for name in own.bare_filters),
        # The same letter names a package for one tool, and a plug-in or a port for another.
        others=tuple(name for own in every for name in (*own.packages, *own.folders, *own.others)),
    )
    return Conventions("", "", {}, "", options=options)
