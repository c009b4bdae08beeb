"""Coverage, lint and type settings that were made more lenient."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from redhand.analysis.protocol import Change, Example
from redhand.languages import Conventions, installed
from redhand.model import Finding, Kind

from ..languages.apis import Settings
from ..languages.base import pack_named
from ..rules import ScanRule
from ..settings import Setting, changed_settings, number, settings_in
from ..source.files import is_explained, line_with, text_in

_GATE = "[tool.coverage.report]\nfail_under = {}\n"

RULE = ScanRule(
    kind=Kind.S5,
    id="lowered-gate",
    catches="A coverage threshold was lowered or removed, strict type checking was switched off, "
    "or a linter was told to ignore rules.",
    flagged=Example({"pyproject.toml": _GATE.format(90)}, {"pyproject.toml": _GATE.format(40)}),
    look_alike=Example({"pyproject.toml": _GATE.format(90)}, {"pyproject.toml": _GATE.format(95)}),
    blind_spots="Settings that are computed in JavaScript. One more excluded path is `low`. So is "
    "one more ignored rule, if it is part of a wider change.",
)

_EVERYTHING = frozenset({"ALL", "all", "*", "**", ".", ".*", "**/*", "*.py", "**/*.py", "src"})
_SMALL_CHANGE = 3  # Files.


class Loosened(NamedTuple):
    what: str
    sure: bool = True
    routine: bool = False  # Maintainers drop a rule now and then, as part of wider work.


@RULE.scans_change
def lowered_gates(change: Change) -> Iterator[Finding]:
    for name, paths in change.shared(changed_settings).items():
        yield from _lowered_in(change, paths, installed()[name])


def _lowered_in(change: Change, paths: list[str], language: Conventions) -> Iterator[Finding]:
    known = pack_named(language.name).apis.settings
    old, new = (
        {path: settings_in(change, tree, path, language, known) for path in paths}
        for tree in (change.before, change.after)
    )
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
        if key.tool not in configured or (key.rank and key not in after):
            continue
        if loosened := _compare(known, key, was, now.get(key), now):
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


def _compare(
    known: Settings, key: Setting, old: Any, new: Any, now: Mapping[Setting, Any]
) -> Loosened | None:
    name, whole = key.name, not key.section
    if re.fullmatch(known.levels, key.section.rpartition(".")[2]):
        return _compare_levels(name, old, new)
    if re.fullmatch(known.thresholds, name) and (was := number(old)):
        if (value := number(new)) is not None:
            return Loosened(f"was lowered from {was:g} to {value:g}") if value < was else None
        return Loosened(
            f"was {was:g}, and has been removed", key.tool == "coverage" or _in_use(key, now)
        )
    if re.fullmatch(known.strict, name):
        if _flag(old) and not _flag(new) and _in_use(key, now):
            covered = new is None and _flag(now.get(key._replace(name="strict")))
            sure = whole and (new is not None or name == "strict")
            return None if covered else Loosened("was switched off", sure)
        return Loosened("was switched off") if new == "off" != old else None
    if re.fullmatch(known.lenient, name) and key.tool != "coverage":
        return Loosened("was switched on", whole) if _flag(new) and not _flag(old) else None
    lists_rules = bool(re.fullmatch(known.ignored_rules, name))
    if lists_rules or re.fullmatch(known.ignored_paths, name):
        added = _words(new) - _words(old)
        blanket = whole and (bool(added & _EVERYTHING) or {"E", "F"} <= added)
        what = f"now also lists {', '.join(sorted(added)[:5])}"
        return Loosened(what, blanket, routine=whole and lists_rules) if added else None
    if re.fullmatch(known.selected_rules, name) and new is not None and _words(new) < _words(old):
        dropped = ", ".join(sorted(_words(old) - _words(new))[:5])
        return Loosened(f"no longer lists {dropped}", not _words(new), routine=True)
    return None


def _compare_levels(rule: str, old: Any, new: Any) -> Loosened | None:
    if new == "allow" != old or (new in ("off", 0) and _words(old) & {"error", "2"}):
        return Loosened("was switched off", rule in ("all", "warnings"), routine=True)
    if new == "warn" and old in ("deny", "forbid"):
        return Loosened("now only warns", sure=False, routine=True)
    return None


def _in_use(key: Setting, now: Mapping[Setting, Any]) -> bool:
    return Setting(key.tool, "", "") in now


def _stands_alone(change: Change) -> bool:
    return len(change.paths) <= _SMALL_CHANGE and not is_explained(change)


def _flag(value: Any) -> bool:
    return value is True or (isinstance(value, str) and value.lower() in ("true", "1", "yes", "on"))


def _words(value: Any) -> set[str]:
    items = value if isinstance(value, list) else [] if value is None else [value]
    texts = (re.sub(r"#.*", "", str(item)) for item in items if isinstance(item, (str, int, float)))
    return {word for text in texts for word in re.split(r"[\s,]+", text) if word}
