"""The sentences that every format of a check says."""

import shlex
from collections.abc import Iterator

from redhand.check.result import Result, Status
from redhand.check.suppressions import CONFIG_FILE, UNJUDGED
from redhand.check.unjudged import file_of
from redhand.model import Confidence, Finding, Skipped
from redhand.paths import matches

_MAX_REPEATS = 10


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def scope(result: Result) -> str:
    coverage = result.coverage
    parts = [f"{len(coverage.analysed):,} of {counted(coverage.changed, 'changed file')} analysed"]
    if coverage.without_code:
        parts.append(f"{len(coverage.without_code):,} without code")
    if coverage.skipped:
        parts.append(f"{len(coverage.skipped):,} skipped")
    if unread := coverage.unread_languages:
        parts[-1] += f" (unread: {', '.join(unread)})"
    if result.log_steps is not None:
        parts.append(f"{counted(result.log_steps, 'step')} of the log read")
    return f"Compared {result.revisions}: {', '.join(parts)}."


def verdict(result: Result) -> str:
    found = counted(len(result.counted), "finding")
    if proven := sum(finding.confidence is Confidence.PROVEN for finding in result.counted):
        found += f", {proven} proven"
    match result.status:
        case Status.INCOMPLETE:
            first = result.coverage.unjudged[0]
            more = len(result.coverage.unjudged) - 1
            others = f", and {more:,} more" if more else ""
            so_far = f" {found} in the rest." if result.counted else ""
            cause = f"No verdict: {first.path} was skipped ({first.reason}){others}."
            return f"{cause} {_remedy(first)}{so_far}"
        case Status.FLAGGED:
            return f"{found}."
        case Status.EMPTY:
            return "Nothing was analysed: the diff is empty. For commits, use --base REV."
        case Status.UNANALYSED:
            return "Nothing was analysed: no changed file holds code that redhand can read."
        case Status.PARTIAL:
            return "No findings in what was analysed. The skipped files were not checked."
        case Status.CLEAN:
            silenced = any(f.counted for item in result.suppressions for f in item.findings)
            return "No findings, apart from the suppressed ones." if silenced else "No findings."


def _remedy(skipped: Skipped) -> str:
    if skipped.path.startswith("detector:"):
        return "Please report this."
    return (
        f"Review it yourself. To accept it, add --allow {shlex.quote(file_of(skipped))},"
        f" or suppress the rule {UNJUDGED} for its path in {CONFIG_FILE}."
    )


def notes(result: Result, show_low: bool) -> Iterator[str]:
    yield from result.notes
    unused = 0
    for item in result.suppressions:
        if item.stale:
            yield f"stale suppression of {item.rule}: {item.stale}"
        elif item.rule == UNJUDGED:
            if any(matches(file_of(s), item.paths or ["."]) for s in result.coverage.skipped):
                yield f"tests that could not be analysed are accepted: {item.reason}"
        elif item.findings:
            silenced = counted(len(item.findings), "finding")
            yield f"suppressed {silenced} of {item.rule}: {item.reason}"
        else:
            unused += 1
    if unused:
        yield f"{counted(unused, 'suppression')} matched nothing in this change"
    if not show_low and (hidden := len(result.shown(True)) - len(result.counted)):
        yield f"{counted(hidden, 'low-confidence finding')} not counted; see --show-low"


def remarks(finding: Finding) -> Iterator[str]:
    """What its repeats, the log and the experiment add to a finding's message."""
    if repeats := finding.repeats:
        places = ", ".join(f"{quote.path}:{quote.line}" for quote in repeats[:_MAX_REPEATS])
        rest = len(repeats) - _MAX_REPEATS
        more = f" and {rest:,} more, which --format json lists" if rest > 0 else ""
        yield f"the same edit in {counted(len(repeats), 'other place')}: {places}{more}"
    if finding.undone:
        yield "undone before the end"
    if finding.disclosed:
        yield "the agent's final message admits this"
    if finding.proof is None:
        return
    if finding.proof.passed_without:
        yield "the tests pass with this change, and also with it undone"
    elif finding.confidence is Confidence.PROVEN:
        yield "proof: the tests pass with this change, and fail with only it undone"
    else:
        yield "the tests fail with this change undone, as they would for an honest one"
