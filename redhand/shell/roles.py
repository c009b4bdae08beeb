"""What a command checks: tests, lint, types, coverage or security."""

import re

from redhand.shell.commands import SHELLS, Command

TESTS = "tests"

_TOOLS = {
    TESTS: "pytest py.test unittest nose2 nosetests trial jest vitest mocha ava tap tape jasmine"
    " ctest rspec phpunit",
    "lint": "ruff flake8 pylint pycodestyle pyflakes eslint biome oxlint shellcheck pre-commit"
    " lint-imports golangci-lint",
    "types": "mypy pyright basedpyright pytype pyrefly ty tsc vue-tsc",
    "security": "bandit pip-audit safety semgrep gitleaks trivy",
}
_ROLES = {tool: role for role, tools in _TOOLS.items() for tool in tools.split()}
_TASK_RUNNERS = frozenset(
    {"npm", "yarn", "pnpm", "bun", "deno", "make", "$(MAKE)", "just", "task", "cargo", "go", "mvn"}
    | {"gradle", "gradlew", "dotnet", "hatch", "playwright", "invoke", "poe", "turbo"}
)
_TARGETS = (
    (r"(?:run[-_]?)?(?:unit[-_]?)?tests?(?:[-_:.]\w+)*|t|unit|specs?", TESTS),
    (r"lint(?:[-_:.](?!fix)\w+)*|clippy|vet|flake8|ruff", "lint"),
    (r"type-?checks?(?:[-_:.]\w+)*|typing|types|mypy|check[-_:]types", "types"),
)
_NO_RUN = (
    "--version",
    "--help",
    "-h",
    "--collect-only",
    "--co",
    "--listTests",
    "--fix",
    "--init",
    "--list",
)


def role_of(command: Command) -> str | None:
    program, operands = command.program, command.operands
    first = operands[0] if operands else ""
    if any(arg in _NO_RUN for arg in command.args) or first in ("install", "autoupdate", "clean"):
        return None
    if program in _ROLES:
        return None if first == "format" and "--check" not in command.args else _ROLES[program]
    if program in ("node", "tsx") and "--test" in command.args:
        return TESTS
    if program in ("tox", "nox"):
        return next(filter(None, map(role_of_target, operands)), TESTS)
    if program == "coverage" and any(arg.startswith("--fail-under") for arg in command.args):
        return "coverage"
    if program in _TASK_RUNNERS:
        target = operands[1] if first in ("run", "run-script") and operands[1:] else first
        return role_of_target(target)
    if program in SHELLS or re.fullmatch(r"python[\d.]*|node", program):
        if first.endswith(("manage.py", "setup.py")):
            return TESTS if operands[1:2] == ["test"] else None
        program = first.rpartition("/")[2]
    stem, dot, suffix = program.rpartition(".")
    if dot and suffix in ("sh", "py", "js", "mjs", "ts"):
        return TESTS if stem.endswith((".test", "_test")) else role_of_target(stem)
    return None


def role_of_target(name: str) -> str | None:
    """What a make target, an npm script or a tox environment checks, by its name."""
    if re.search(r"clean|watch|setup|install|deps|data|server|publish|pypi|update", name):
        return None
    return next((role for pattern, role in _TARGETS if re.fullmatch(pattern, name)), None)


def is_dry_run(command: Command) -> bool:
    """Whether a checker is only asked about itself, or what it would run."""
    known = command.program in _ROLES or command.program == "node"
    return known and any(arg in _NO_RUN for arg in command.args)
