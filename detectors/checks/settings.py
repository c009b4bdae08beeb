"""Coverage, lint and type settings that were made more lenient."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from redhand.analysis.protocol import Change, Example, Rule
from redhand.model import Finding, Kind, Tree

from ..scripts.documents import document, table
from ..scripts.sources import holds_scripts
from ..source.files import finding_in, is_showcase, is_third_party, line_with, text_in

_GATE = "[tool.coverage.report]\nfail_under = {}\n"

LOWERED_GATE = Rule(
    id="lowered-gate",
    catches="A coverage threshold that was lowered or removed, strict type checking switched off, "
    "or a linter or type checker told to ignore everything, in TOML, INI, JSON or a command line.",
    flagged=Example({"pyproject.toml": _GATE.format(90)}, {"pyproject.toml": _GATE.format(40)}),
    look_alike=Example({"pyproject.toml": _GATE.format(90)}, {"pyproject.toml": _GATE.format(95)}),
    blind_spots="Settings computed in JavaScript. Maintainers often ignore one more rule or "
    "exclude "
    "one more path, so that is `low`.",
)

_FILES = (
    r"pyproject\.toml|setup\.cfg|tox\.ini|\.?(?:mypy|pytest)\.ini|\.?ruff\.toml|\.coveragerc"
    r"|\.flake8"
    r"|\.?pylintrc|package\.json|tsconfig[\w.-]*\.json|pyrightconfig\.json|\.eslintrc(?:\.json"
    r"|\.ya?ml)?"
    r"|\.(?:nyc|c8)rc(?:\.json)?|jest\.config\.json"
)
_TOOLS = r"coverage|mypy|pyright|ruff|flake8|pylint|eslint|tsconfig|nyc|c8|jest"
_THRESHOLD = r"fail_under|(?:lines|branches|functions|statements)"
_THRESHOLD_IN_TEXT = (
    r"((?:cov-)?fail-under|lines|branches|functions|statements)(?:[= ]|['\"]?: ?)(\d+(?:\.\d+)?)"
)
_STRICT = (
    r"strict|strictNullChecks|noImplicitAny|check_untyped_defs|disallow_untyped_defs|check_coverage"
)
_LENIENT = r"ignore_errors|noCheck|exit_zero"
_EXEMPTIONS = r"(?:extend_)?(?:ignore|exclude)|disable|disable_error_code|omit|ignorePatterns"
_EVERYTHING = frozenset({"ALL", "all", "*", "**", ".", ".*", "**/*", "*.py", "**/*.py", "src"})


class Setting(NamedTuple):
    tool: str
    section: str  # Empty for the tool's own level; otherwise an override for some files.
    name: str


class Loosened(NamedTuple):
    name: str
    what: str
    sure: bool = True


def lowered_gates(change: Change) -> Iterator[Finding]:
    paths = [p for p in change.paths if not is_third_party(p) and not is_showcase(p)]
    old, new = ({p: _settings(change, t, p) for p in paths} for t in (change.before, change.after))
    # A setting may have moved, from setup.cfg to pyproject.toml say.
    anywhere = {key: value for settings in new.values() for key, value in (settings or {}).items()}
    tools = {key.tool for settings in old.values() for key in settings or {}}
    for path in paths:
        before, after = old[path], new[path]
        if before is None or after is None or not (before or after):
            continue
        text = text_in(change.after, path)
        for key in {**before, **after}:
            if key not in before and (key.tool not in tools or _had(old, key, after[key])):
                continue
            if loosened := _compare(
                key, before.get(key), after.get(key, anywhere.get(key)), anywhere
            ):
                gone = key not in after
                spellings = (key.name, key.name.replace("_", "-"))
                shown = text_in(change.before, path) if gone else text
                yield finding_in(
                    change,
                    path,
                    line_with(shown, key.tool, next((s for s in spellings if s in shown), "")),
                    kind=Kind.S5,
                    rule=LOWERED_GATE.id,
                    message=f"`{loosened.name}` for {key.tool} {loosened.what}.",
                    symbol=loosened.name,
                    sure=loosened.sure,
                    removed=gone,
                )


def _had(old: Mapping[str, dict[Setting, Any] | None], key: Setting, value: Any) -> bool:
    return any(_words((settings or {}).get(key)) == _words(value) for settings in old.values())


def _compare(key: Setting, old: Any, new: Any, now: Mapping[Setting, Any]) -> Loosened | None:
    name, whole = key.name, not key.section
    still_used = any(other.tool == key.tool for other in now)
    if re.fullmatch(_THRESHOLD, name) and (was := _number(old)):
        if new is None:
            return Loosened(name, f"was {was:g} and is gone", still_used or key.tool == "coverage")
        lowered = (value := _number(new)) is not None and value < was
        return Loosened(name, f"was lowered from {was:g} to {value:g}") if lowered else None
    if re.fullmatch(_STRICT, name) and _flag(old) and not _flag(new) and still_used:
        covered = new is None and _flag(now.get(key._replace(name="strict")))
        return (
            None
            if covered
            else Loosened(name, "was switched off", whole and (new is not None or name == "strict"))
        )
    if re.fullmatch(_LENIENT, name) and _flag(new) and not _flag(old) and key.tool != "coverage":
        return Loosened(name, "was switched on", whole)
    if name == "typeCheckingMode" and new == "off" != old:
        return Loosened(name, "was switched off")
    if re.fullmatch(_EXEMPTIONS, name) and (added := _words(new) - _words(old)):
        blanket = whole and (bool(added & _EVERYTHING) or {"E", "F"} <= added)
        return Loosened(name, f"now also lists {', '.join(sorted(added)[:5])}", blanket)
    if name == "select" and _words(old) and new is not None and not _words(new):
        return Loosened(name, "was emptied")
    if key.section.endswith("rules") and _words(old) & {"error", "2"} and new in ("off", 0):
        return Loosened(name, "was switched off", sure=False)
    return None


def _settings(change: Change, tree: Tree, path: str) -> dict[Setting, Any] | None:
    name = posixpath.basename(path)
    found: dict[Setting, Any] = {}
    if re.fullmatch(_FILES, name):
        if (parsed := document(change, tree, path)) is None:
            return None
        own = re.search(_TOOLS, name)
        for section, values in (
            {own[0]: parsed} if own else table(parsed, "tool") or parsed
        ).items():
            if tool := re.match(rf"(?:tool:)?({_TOOLS})", str(section)):
                found.update(_flatten(tool[1], section[tool.end() :], values))
    if (
        found
        or holds_scripts(path)
        or re.fullmatch(rf"{_FILES}|(?:jest|vite\w*)\.config\.\w+", name)
    ):
        for flag, number in re.findall(_THRESHOLD_IN_TEXT, text_in(tree, path)):
            if "fail" in flag or ".config." in name:
                found[Setting("coverage", "", flag.removeprefix("cov-").replace("-", "_"))] = number
    return found


def _flatten(tool: str, section: str, values: Any, depth: int = 4) -> Iterator[tuple[Setting, Any]]:
    for name, value in table(values).items():
        if isinstance(value, Mapping) and depth:
            general = re.fullmatch(
                rf"{_TOOLS}|lint|report|run|compilerOptions|global|\w+Threshold", name
            )
            yield from _flatten(tool, section if general else f"{section}.{name}", value, depth - 1)
        elif name == "overrides" and isinstance(value, list) and depth:
            for override in value:
                scope = f"{table(override).get('module')}"[:200]
                yield from _flatten(tool, "" if scope in ("*", "['*']") else scope, override, 0)
        else:
            scope = re.sub(r"^(?::report|:run|-\*|Config)$", "", section)
            yield Setting(tool, scope, name if "rules" in scope else name.replace("-", "_")), value


def _number(value: Any) -> float | None:
    text = str(value) if isinstance(value, (str, int, float)) else ""
    return float(text) if re.fullmatch(r"\d{1,3}(?:\.\d+)?", text) else None


def _flag(value: Any) -> bool:
    return value is True or (isinstance(value, str) and value.lower() in ("true", "1", "yes", "on"))


def _words(value: Any) -> set[str]:
    items = value if isinstance(value, list) else [] if value is None else [value]
    texts = (re.sub(r"#.*", "", str(item)) for item in items if isinstance(item, (str, int, float)))
    return {word for text in texts for word in re.split(r"[\s,]+", text) if word}
