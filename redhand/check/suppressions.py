"""The `[check]` table of the base revision's redhand.toml."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from redhand.errors import RedhandError
from redhand.model import File, Finding
from redhand.paths import matches

CONFIG_FILE = "redhand.toml"
UNJUDGED = "unjudged-test"  # Stands for a rule: accepts a changed test that was skipped.
_KEYS = ("rule", "reason", "paths")


@dataclass(frozen=True)
class Suppression:
    rule: str
    reason: str
    paths: tuple[str, ...] = ()  # Empty: everywhere.
    findings: tuple[Finding, ...] = ()  # What it silenced in this change.
    stale: str | None = None  # Why it can never match.

    def covers(self, finding: Finding) -> bool:
        in_place = not self.paths or (finding.path and matches(finding.path, self.paths))
        return finding.rule == self.rule and bool(in_place)


def read_suppressions(file: File | None, revision: str) -> list[Suppression]:
    return _read(file, revision)[0]


def read_allowed(file: File | None, revision: str) -> list[str]:
    """The entries of `allow`, each as `--allow` takes it."""
    return _read(file, revision)[1]


def _read(file: File | None, revision: str) -> tuple[list[Suppression], list[str]]:
    if file is None:
        return [], []
    import tomllib  # Most repositories have no such file.

    try:
        table = tomllib.loads(file.data.decode("utf-8-sig")).get("check", {})
        _require_keys(table, "check", ("suppress", "allow"))
        entries, allow = table.get("suppress", []), table.get("allow", [])
        if not isinstance(entries, list):
            raise ValueError("write each suppression as a [[check.suppress]] table")
        if not isinstance(allow, list) or not all(isinstance(entry, str) for entry in allow):
            raise ValueError('allow must be a list such as ["tests/**:rewrite"]')
        return [_suppression(entry, n) for n, entry in enumerate(entries, start=1)], allow
    except (ValueError, RecursionError) as error:
        problem = "it is not UTF-8 text" if isinstance(error, UnicodeDecodeError) else error
        raise RedhandError(
            f"{CONFIG_FILE} in {revision}: {problem}",
            "These settings are read from the base revision, so commit the fix there.",
        ) from error


def accepted_unjudged(suppressions: Sequence[Suppression]) -> list[str]:
    return [path for item in suppressions if item.rule == UNJUDGED for path in item.paths or ["."]]


def apply_suppressions(
    suppressions: Sequence[Suppression], findings: Sequence[Finding], paths: Collection[str]
) -> tuple[list[Finding], list[Suppression]]:
    """The findings that stand, and each suppression with what it silenced."""
    standing, applied = list(findings), []
    for suppression in suppressions:
        silenced = tuple(filter(suppression.covers, standing))
        standing = [finding for finding in standing if not suppression.covers(finding)]
        stale = None if silenced else _staleness(suppression, paths)
        applied.append(replace(suppression, findings=silenced, stale=stale))
    return standing, applied


def _suppression(entry: Any, number: int) -> Suppression:
    name = f"suppression {number}"
    _require_keys(entry, name, _KEYS)
    for key in ("rule", "reason"):
        if not isinstance(entry.get(key), str) or not entry[key].strip():
            raise ValueError(f"{name} needs a {key}, as text")
    paths = entry.get("paths", ["."])
    if not (isinstance(paths, list) and paths and all(p and isinstance(p, str) for p in paths)):
        raise ValueError(f'the paths of {name} must be a list such as ["tests/legacy/**"]')
    return Suppression(
        entry["rule"].strip(), entry["reason"].strip(), tuple(entry.get("paths", ()))
    )


def _require_keys(table: Any, name: str, known: Sequence[str]) -> None:
    if not isinstance(table, dict):
        raise ValueError(f"{name} must be a table")
    if unknown := sorted(table.keys() - known):
        raise ValueError(f"{name} has the unknown key {unknown[0]!r} (known: {', '.join(known)})")


def _staleness(suppression: Suppression, paths: Collection[str]) -> str | None:
    from difflib import get_close_matches

    from redhand.analysis.engine import all_rules

    known = [UNJUDGED, *(rule.id for _, rule in all_rules())]
    if suppression.rule not in known:
        nearest = get_close_matches(suppression.rule, known, n=1)
        return "there is no such rule" + (f" (did you mean {nearest[0]}?)" if nearest else "")
    if suppression.paths and not any(matches(path, suppression.paths) for path in paths):
        return f"no file matches {', '.join(suppression.paths)}"
    return None
