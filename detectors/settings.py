"""The settings of checkers and test runners, read as each language's `Apis.settings` says."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from redhand.analysis.protocol import Change
from redhand.languages import Conventions, Tool, installed
from redhand.model import Tree
from redhand.paths import is_settings_file, is_showcase, is_third_party

from .languages.apis import Settings
from .shell_scripts.documents import document, table
from .shell_scripts.sources import holds_scripts
from .source.files import text_in

_COMMENTS = r"(?m)<!--(?s:.*?)(?:-->|\Z)|^[ \t]*(?:#|//).*"
_MAX_DEPTH = 4


class Setting(NamedTuple):
    tool: str
    section: str  # Empty for the tool's own level; otherwise an override for some files.
    name: str  # Empty for the setting that only says that the tool is configured.
    rank: int = 0  # Of a setting that a text gives several times: 0 for the highest value.


def changed_settings(change: Change) -> dict[str, list[str]]:
    """The changed files that may hold settings, by language. Ask through `change.shared`."""
    found: dict[str, list[str]] = {}
    for path in change.paths:
        if is_third_party(path) or is_showcase(path):
            continue
        trees = (change.before, change.after) if holds_scripts(path) else ()
        script = "\n".join(text_in(tree, path) for tree in trees)
        for name, language in installed().items():
            if is_settings_file(path, language) or any(_runs(script, t) for t in language.tools):
                found.setdefault(name, []).append(path)
    return found


def _runs(script: str, tool: Tool) -> bool:
    """Make's `$(PYTEST)` counts. The goal keeps the plain word "go" from loading a pack."""
    lowered, goal = script.lower(), rf".*\s(?:{tool.goal})\b" if tool.goal else ""
    programs = (re.escape(program) for program in tool.programs if program in lowered)
    return any(re.search(rf"\b(?i:{program})\b{goal}", script) for program in programs)


def settings_in(
    change: Change, tree: Tree, path: str, language: Conventions, known: Settings
) -> dict[Setting, Any] | None:
    """None if the file cannot be parsed."""
    found: dict[Setting, Any] = {}
    if is_settings_file(path, language):
        if (parsed := document(change, tree, path)) is None:
            return None
        for section, values in _sections(known, path, parsed).items():
            if tool := re.match(rf"(?:tool:|[\w-]+-(?=coverage))?({known.tools})", str(section)):
                found[Setting(tool[1], "", "")] = None
                found.update(_flatten(known, tool[1], section[tool.end() :], values))
    text = without_comments(text_in(tree, path))
    for setting in known.in_text:
        matches = re.finditer(setting.pattern, text) if re.search(setting.files, path) else ()
        values = [match[1] if match.lastindex else True for match in matches]
        values.sort(key=lambda value: number(value) or 0, reverse=True)
        for rank, value in enumerate(values):
            found[Setting(setting.tool, "", setting.name, rank)] = value
    return found


def without_comments(text: str) -> str:
    """With every line in its place."""
    return re.sub(_COMMENTS, lambda comment: "\n" * comment[0].count("\n"), text)


def number(value: Any) -> float | None:
    text = str(value) if isinstance(value, (str, int, float)) else ""
    return float(text) if re.fullmatch(r"\d{1,3}(?:\.\d+)?", text) else None


def _sections(known: Settings, path: str, parsed: Mapping[str, Any]) -> Mapping[str, Any]:
    if parsed and (own := re.search(known.tools, posixpath.basename(path))):
        return {own[0]: parsed}
    tables = (parsed, *(table(parsed, parent) for parent in known.parents))
    return {name: values for sections in tables for name, values in sections.items()}


def _flatten(
    known: Settings, tool: str, section: str, values: Any, depth: int = _MAX_DEPTH
) -> Iterator[tuple[Setting, Any]]:
    for name, value in table(values).items():
        if re.fullmatch(known.levels, section.rpartition(".")[2]):
            yield Setting(tool, section, name), table(value).get("level", value)
        elif isinstance(value, Mapping) and depth:
            is_general = re.fullmatch(f"{known.tools}|{known.general}", name)
            is_general = None if re.fullmatch(known.levels, name) else is_general
            inner = section if is_general else f"{section}.{name}"
            yield from _flatten(known, tool, inner, value, depth - 1)
        elif name == "overrides" and isinstance(value, list) and depth:
            for override in value:
                scope = f"{table(override).get('module')}"
                yield from _flatten(
                    known, tool, "" if scope in ("*", "['*']") else scope, override, 0
                )
        else:
            scope = re.sub(r"^(?::report|:run|-\*|Config)$", "", section)
            yield Setting(tool, scope, name.replace("-", "_")), value
