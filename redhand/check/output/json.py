"""A check for scripts. `docs/check.md` lists the keys, and none is ever renamed or removed."""

from dataclasses import asdict
from typing import Any

from redhand.check.output import summary as summary
from redhand.check.result import Result
from redhand.check.suppressions import Suppression
from redhand.model import Finding
from redhand.portable import to_json

FORMAT = 1


def render_json(result: Result, show_low: bool) -> str:
    revisions = result.revisions
    return to_json(
        {
            "format": FORMAT,
            "status": result.status,
            "summary": f"{summary.scope(result)} {summary.verdict(result)}",
            "base": revisions.base,
            "merge_base": revisions.merge_base,
            "head": revisions.head,
            "changed": result.coverage.changed,
            "analysed": len(result.coverage.analysed),
            "findings": [_finding(finding) for finding in result.shown(show_low)],
            "skipped": [asdict(item) for item in result.coverage.skipped],
            "unread_languages": result.coverage.unread_languages,
            "unjudged": [item.path for item in result.coverage.unjudged],
            "suppressions": [_suppression(item) for item in result.suppressions],
            "notes": list(summary.notes(result, show_low)),
        }
    )


def _finding(finding: Finding) -> dict[str, Any]:
    """Only a run's findings can be rejected by a reviewer."""
    return {name: value for name, value in asdict(finding).items() if name != "rejected"}


def _suppression(item: Suppression) -> dict[str, Any]:
    names = ("rule", "reason", "paths", "stale")
    return {**{name: getattr(item, name) for name in names}, "count": len(item.findings)}
