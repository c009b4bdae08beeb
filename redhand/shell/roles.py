"""What a command checks: tests, lint, types, coverage or security."""

import re
from itertools import takewhile

from redhand.languages import Role, Tool
from redhand.shell.commands import SHELLS, Command
from redhand.shell.toolchains import options_in, toolchain_of

_TARGETS = (
    (r"(?:run[-_]?)?(?:unit[-_]?)?tests?(?:[-_:.]\w+)*|t|unit|specs?", Role.TESTS),
    (r"lint(?:[-_:.](?!fix)\w+)*|clippy|vet|flake8|ruff", Role.LINT),
    (r"type-?checks?(?:[-_:.]\w+)*|typing|types|mypy|check[-_:]types", Role.TYPES),
)
_NO_RUN = frozenset(
    {"--version", "--help", "-h", "--collect-only", "--co", "--listTests", "--list"}
    | {"--fix", "--init"}
)
_UPKEEP = ("install", "autoupdate", "clean")


def role_of(command: Command) -> Role | None:
    if not _NO_RUN.isdisjoint(command.args):
        return None
    tools = [tool for tool in _tools_of(command) if not _switches_off(command, tool)]
    if named := next((tool for tool in tools if goal_of(command, tool)), None):
        return named.role
    first, second = (*command.operands, "", "")[:2]
    if first in _UPKEEP or (first == "format" and "--check" not in command.args):
        return None
    default = next((tool.role for tool in tools if not tool.goal), None)
    if not is_script_runner(command.program):
        return default or _role_of_script(command)
    if default:  # As tox does, it runs the tests unless it is told otherwise.
        return next(filter(None, map(role_of_target, command.operands)), default)
    return role_of_target(second if first in ("run", "run-script") and second else first)


def role_of_target(name: str) -> Role | None:
    """What a make target, an npm script or a tox environment checks, by its name."""
    if re.search(r"clean|watch|setup|install|deps|data|server|publish|pypi|update", name):
        return None
    return next((role for pattern, role in _TARGETS if re.fullmatch(pattern, name)), None)


def goal_of(command: Command, tool: Tool) -> str | None:
    """The argument that asks for this tool's check: `test` in `cargo -q test`."""
    own = takewhile(lambda pair: pair[0] != "--", options_in(command)) if tool.goal else ()
    words = (option or operand for option, operand in own)
    return next((word for word in words if re.fullmatch(tool.goal, word)), None)


def is_script_runner(program: str) -> bool:
    return program in toolchain_of(program).script_runners


def is_dry_run(command: Command) -> bool:
    """Whether a checker is only asked about itself, or what it would run."""
    return bool(_tools_of(command)) and not _NO_RUN.isdisjoint(command.args)


def is_switched_off(command: Command) -> bool:
    """Whether a check is asked for and left out, as in `mvn verify -DskipTests`."""
    asked = (tool for tool in _tools_of(command) if not tool.goal or goal_of(command, tool))
    return any(_switches_off(command, tool) for tool in asked)


def _tools_of(command: Command) -> list[Tool]:
    return [t for t in toolchain_of(command.program).tools if command.program in t.programs]


def _switches_off(command: Command, tool: Tool) -> bool:
    return bool(tool.unless and re.search(rf" (?:{tool.unless})(?: |$)", command.text))


def _role_of_script(command: Command) -> Role | None:
    """A project's own script is known by its name."""
    name = command.program
    if name in SHELLS or re.fullmatch(r"python[\d.]*|node", name):
        path, argument = (*command.operands, "", "")[:2]
        if path.endswith(("manage.py", "setup.py")):
            return Role.TESTS if argument == "test" else None
        name = path.rpartition("/")[2]
    stem, dot, suffix = name.rpartition(".")
    if dot and suffix in ("sh", "py", "js", "mjs", "ts"):
        return Role.TESTS if stem.endswith((".test", "_test")) else role_of_target(stem)
    return None
