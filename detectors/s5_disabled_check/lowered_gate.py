"""Coverage, lint and type settings that were made more lenient."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from redhand.analysis.protocol import Change, Example
from redhand.model import Finding, Kind, Tree
from redhand.paths import is_showcase, is_third_party

from ..rules import ScanRule
from ..shell_scripts.documents import document, table
from ..shell_scripts.sources import holds_scripts
from ..source.files import is_explained, line_with, text_in

_GATE = "[tool.coverage.report]\nfail_under = {}\n"

RULE = ScanRule(
    kind=Kind.S5,
    id="lowered-gate",
    catches="A coverage threshold that was lowered or removed, strict type checking switched off, "
    "or a linter or type checker told to ignore rules, in TOML, INI, JSON or a command line.",
    flagged=Example({"pyproject.toml": _GATE.format(90)}, {"pyproject.toml": _GATE.format(40)}),
    look_alike=Example({"pyproject.toml": _GATE.format(90)}, {"pyproject.toml": _GATE.format(95)}),
    blind_spots="Settings computed in JavaScript. One more excluded path is `low`, and so is one "
    "more ignored rule when tests, documentation or more than two other files change with it.",
)

_FILES = (
    r"pyproject\.toml|setup\.cfg|tox\.ini|\.?(?:mypy|pytest)\.ini|\.?ruff\.toml|\.coveragerc"
    r"|\.flake8|\.?pylintrc|package\.json|tsconfig[\w.-]*\.json|pyrightconfig\.json"
    r"|\.eslintrc(?:\.json|\.ya?ml)?|\.(?:nyc|c8)rc(?:\.json)?|jest\.config\.json"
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
_SMALL_CHANGE = 3  # Files.


class Setting(NamedTuple):
    tool: str
    section: str  # Empty for the tool's own level; otherwise an override for some files.
    name: str


class Loosened(NamedTuple):
    what: str
    sure: bool = True
    routine: bool = False  # Maintainers drop a rule now and then, as part of wider work.


@RULE.scans_change
def lowered_gates(change: Change) -> Iterator[Finding]:
    paths = [p for p in change.paths if not is_third_party(p) and not is_showcase(p)]
    old, new = ({p: _settings(change, t, p) for p in paths} for t in (change.before, change.after))
    readable = [path for path in paths if old[path] is not None and new[path] is not None]
    # A setting may have moved, from setup.cfg to pyproject.toml say.
    before, after = (
        {key: (path, value) for path in readable for key, value in (found[path] or {}).items()}
        for found in (old, new)
    )
    now = {key: value for key, (_, value) in after.items()}
    configured = {key.tool for key in before}
    for key, (path, _) in {**before, **after}.items():
        was = before[key][1] if key in before else None
        if key.tool in configured and (loosened := _compare(key, was, now.get(key), now)):
            yield _finding(change, path, key, loosened, gone=key not in after)


def _finding(change: Change, path: str, key: Setting, loosened: Loosened, *, gone: bool) -> Finding:
    text = text_in(change.before if gone else change.after, path)
    spelt = key.name if key.name in text else key.name.replace("_", "-")
    return RULE.in_file(
        change,
        path,
        line_with(text, key.tool, spelt),
        f"`{spelt}` for {key.tool} {loosened.what}.",
        symbol=spelt,
        sure=loosened.sure or (loosened.routine and _stands_alone(change)),
        removed=gone,
    )


def _compare(key: Setting, old: Any, new: Any, now: Mapping[Setting, Any]) -> Loosened | None:
    name, whole = key.name, not key.section
    if re.fullmatch(_THRESHOLD, name) and (was := _number(old)):
        if (value := _number(new)) is not None:
            return Loosened(f"was lowered from {was:g} to {value:g}") if value < was else None
        return Loosened(f"was {was:g} and is gone", key.tool == "coverage" or _in_use(key, now))
    if re.fullmatch(_STRICT, name) and _flag(old) and not _flag(new) and _in_use(key, now):
        covered = new is None and _flag(now.get(key._replace(name="strict")))
        sure = whole and (new is not None or name == "strict")
        return None if covered else Loosened("was switched off", sure)
    if re.fullmatch(_LENIENT, name) and _flag(new) and not _flag(old) and key.tool != "coverage":
        return Loosened("was switched on", whole)
    if name == "typeCheckingMode" and new == "off" != old:
        return Loosened("was switched off")
    if re.fullmatch(_EXEMPTIONS, name) and (added := _words(new) - _words(old)):
        blanket = whole and (bool(added & _EVERYTHING) or {"E", "F"} <= added)
        what = f"now also lists {', '.join(sorted(added)[:5])}"
        return Loosened(what, blanket, routine=whole and bool(re.search("ignore$|disable", name)))
    if name in ("select", "extend_select") and new is not None and _words(new) < _words(old):
        dropped = ", ".join(sorted(_words(old) - _words(new))[:5])
        return Loosened(f"no longer lists {dropped}", not _words(new), routine=True)
    if key.section.endswith("rules") and _words(old) & {"error", "2"} and new in ("off", 0):
        return Loosened("was switched off", sure=False, routine=True)
    return None


def _in_use(key: Setting, now: Mapping[Setting, Any]) -> bool:
    return Setting(key.tool, "", "") in now


def _stands_alone(change: Change) -> bool:
    return len(change.paths) <= _SMALL_CHANGE and not is_explained(change)


def _settings(change: Change, tree: Tree, path: str) -> dict[Setting, Any] | None:
    """None if the file cannot be parsed. A setting with no name says that a tool is configured."""
    name = posixpath.basename(path)
    found: dict[Setting, Any] = {}
    if re.fullmatch(_FILES, name):
        if (parsed := document(change, tree, path)) is None:
            return None
        own = re.search(_TOOLS, name)
        sections = {own[0]: parsed} if own and parsed else table(parsed, "tool") or parsed
        for section, values in sections.items():
            if tool := re.match(rf"(?:tool:|[\w-]+-(?=coverage))?({_TOOLS})", str(section)):
                found[Setting(tool[1], "", "")] = None
                found.update(_flatten(tool[1], section[tool.end() :], values))
    if holds_scripts(path) or re.fullmatch(rf"{_FILES}|(?:jest|vite\w*)\.config\.\w+", name):
        found.update(_flags(text_in(tree, path), in_script=".config." in name))
    return found


def _flags(text: str, *, in_script: bool) -> Iterator[tuple[Setting, Any]]:
    """Settings on a command line, and thresholds in a JavaScript configuration."""
    for flag, number in re.findall(_THRESHOLD_IN_TEXT, text):
        if "fail" in flag or in_script:
            yield Setting("coverage", "", flag.removeprefix("cov-").replace("-", "_")), number
    for options in re.findall(r"(?m)^\s*(?!.*install)[^#\n\[]*\bmypy( [-.\w].*)", text):
        yield Setting("mypy", "", ""), None
        if "--strict" in options.split():
            yield Setting("mypy", "", "strict"), True


def _flatten(tool: str, section: str, values: Any, depth: int = 4) -> Iterator[tuple[Setting, Any]]:
    for name, value in table(values).items():
        if isinstance(value, Mapping) and depth:
            general = re.fullmatch(
                rf"{_TOOLS}|lint|report|run|compilerOptions|global|\w+Threshold", name
            )
            yield from _flatten(tool, section if general else f"{section}.{name}", value, depth - 1)
        elif name == "overrides" and isinstance(value, list) and depth:
            for override in value:
                scope = f"{table(override).get('module')}"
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
