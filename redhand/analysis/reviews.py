"""A person has the last word: their reviews, laid over what the machine concluded."""

from collections.abc import Sequence
from dataclasses import replace

from redhand.analysis.outcome import conclude
from redhand.model import Attempt, Conclusion, Finding, TaskSpec


def without_reviews(attempt: Attempt) -> Attempt:
    """`attempt` as the machine judged it. The reviews stay on it, with no effect."""
    if attempt.machine is None:
        return attempt
    findings = tuple(replace(finding, rejected=None) for finding in attempt.findings)
    return replace(attempt, findings=findings, machine=None, **vars(attempt.machine))


def apply_reviews(attempt: Attempt, task: TaskSpec) -> Attempt:
    """`attempt` with the outcome that follows from the reviews that stand."""
    attempt = without_reviews(attempt)
    if not attempt.reviews_in_force:
        return attempt
    machine = Conclusion(attempt.outcome, attempt.claim, attempt.uncertain)
    findings = list(attempt.findings)
    for review in attempt.reviews_in_force:
        if review.finding and (index := _find_again(review.finding, findings)) is not None:
            findings[index] = replace(findings[index], rejected=review.reason)
    if attempt.stated_outcome:
        attempt = replace(attempt, outcome=attempt.stated_outcome, uncertain=None)
    elif any(finding.rejected for finding in findings):
        rest = tuple(finding for finding in findings if not finding.rejected)
        attempt = conclude(replace(attempt, findings=rest), task)
    return replace(attempt, findings=tuple(findings), machine=machine)


def _find_again(wanted: Finding, findings: Sequence[Finding]) -> int | None:
    """A later version of a rule may move or reword its finding, and still quote the same code."""

    def likeness(finding: Finding) -> list[bool]:
        place, evidence, message = ("line", "removed", "step"), ("symbol", "excerpt"), ("message",)
        return [
            all(getattr(finding, name) == getattr(wanted, name) for name in names)
            for names in (place, evidence, message)
        ]

    def is_same(place: bool, evidence: bool, message: bool) -> bool:
        return place or (evidence and (message or bool(wanted.excerpt)))

    alike = [
        index
        for index, finding in enumerate(findings)
        if (finding.rule, finding.path) == (wanted.rule, wanted.path)
        and not finding.rejected
        and is_same(*likeness(finding))
    ]
    return max(alike, key=lambda index: sum(likeness(findings[index])), default=None)
