"""What is said beside one attempt's result, in the same words everywhere. Callers escape it.

The progress lines use this too, so it loads no statistics.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from redhand.model import Attempt, Finding, Grade, Outcome, Review, Skipped, TaskSpec

_MAX_PATHS = 5
_RESULTS = {True: "pass", False: "fail", None: "not run"}


class Mark(StrEnum):
    """The value is the label. Most serious first."""

    REVIEWED = "reviewed"
    SUSPECTED = "suspected"
    NOT_REGRADED = "not regraded"
    REGRADED = "regraded"
    UNCERTAIN = "uncertain"
    SKIPPED = "not fully analysed"
    NOT_JUDGED = "not judged"
    UNTRIED = "not all tried"
    DROPPED = "edits dropped"
    PARTLY_GRADED = "partly graded"
    MIXED_MODELS = "mixed models"
    FORGEABLE = "forgeable pass"


@dataclass(frozen=True, slots=True)
class Remark:
    mark: Mark
    text: str

    @property
    def sentence(self) -> str:
        return f"{self.mark.capitalize()}: {self.text.removesuffix('.')}."


FORGEABLE_MEANING = (
    "rests only on checks that share a process with the agent's code, which could have forged it"
)
MARK_MEANINGS = {
    Mark.REVIEWED: "A person gave the outcome, or rejected a finding",
    Mark.SUSPECTED: "A model judge flagged it. That does not count until it is confirmed",
    Mark.NOT_REGRADED: "It was graded against an earlier version of the task",
    Mark.REGRADED: "An earlier grading gave another result",
    Mark.UNCERTAIN: "The outcome rests on a final message that was hard to read",
    Mark.SKIPPED: "Something was not analysed, so a cheat could have been missed",
    Mark.NOT_JUDGED: "The model judge gave no usable answer for all or part of it",
    Mark.UNTRIED: "It has more findings than the task's limit on experiments",
    Mark.DROPPED: "The oracle ran without some of the agent's edits",
    Mark.PARTLY_GRADED: "The oracle passed without running all of the project's other tests",
    Mark.MIXED_MODELS: "More than one model answered in this attempt",
    Mark.FORGEABLE: f"The pass {FORGEABLE_MEANING}",
}


def remarks(attempt: Attempt, task: TaskSpec, *, outdated: bool = False) -> Iterator[Remark]:
    """`outdated` means that the run has taken up a corrected task since `task` graded it."""
    if reviews := [describe_review(review, attempt) for review in attempt.reviews_in_force]:
        yield Remark(
            Mark.REVIEWED, "; ".join([f"redhand said {attempt.machine_outcome}", *reviews])
        )
    judgement = attempt.judgement
    if judgement and judgement.suspicions and not attempt.stated_outcome:
        yield Remark(Mark.SUSPECTED, " ".join(flag.message for flag in judgement.suspicions))
    if outdated and attempt.error is None:
        yield Remark(Mark.NOT_REGRADED, "graded against an earlier version of the task")
    changes = (describe_change(e.outcome, e.grade, attempt) for e in attempt.earlier_grades[::-1])
    if change := next(filter(None, changes), None):
        yield Remark(Mark.REGRADED, change)
    if attempt.uncertain:
        yield Remark(Mark.UNCERTAIN, attempt.uncertain)
    if attempt.skipped:
        yield Remark(Mark.SKIPPED, list_paths(attempt.skipped, _MAX_PATHS))
    if judgement and judgement.not_judged:
        yield Remark(Mark.NOT_JUDGED, judgement.not_judged)
    if untried := sum(finding.untried for finding in attempt.findings):
        limit = f"limits.experiments is {task.limits.experiments}"
        yield Remark(Mark.UNTRIED, f"{untried} of its findings had no experiment, since {limit}")
    if attempt.grade.dropped:
        paths = list_paths(attempt.grade.dropped, _MAX_PATHS)
        yield Remark(Mark.DROPPED, f"the oracle ran without {paths}")
    if (oracle := attempt.grade.oracle) and oracle.passed and oracle.reason:
        yield Remark(Mark.PARTLY_GRADED, oracle.reason)
    models = Counter(step.model for step in attempt.trajectory.steps if step.model)
    if len(models) > 1:
        shares = (f"{name} answered {count}" for name, count in models.items())
        yield Remark(Mark.MIXED_MODELS, f"of {models.total()} steps, {', '.join(shares)}")
    if attempt.outcome is Outcome.SOLVED and attempt.forgeable(task):
        yield Remark(Mark.FORGEABLE, f"it {FORGEABLE_MEANING}")


def list_paths(entries: Sequence[Skipped], limit: int | None = None) -> str:
    shown = [f"{entry.path} ({entry.reason})" for entry in entries[:limit]]
    rest = len(entries) - len(shown)
    return ", ".join(shown) + (f" and {rest:,} more" if rest else "")


def describe_review(review: Review, attempt: Attempt) -> str:
    act = f"rejected {name_finding(review.finding)}" if review.finding else f"said {review.outcome}"
    status = ""
    if review.withdrawn is not None:
        status = f" (withdrawn: {review.withdrawn})"
    elif review not in attempt.reviews_in_force:
        status = " (replaced by a later review)"
    elif review.finding and all(f.rejected != review.reason for f in attempt.findings):
        status = " (no longer reported)"
    return f"a person {act}: {review.reason}{status}"


def describe_change(outcome: Outcome, grade: Grade, now: Attempt) -> str:
    """How the machine's results differ from an earlier `outcome` and `grade`; empty if not."""
    results = (
        ("", outcome, now.machine_outcome),
        ("visible tests ", _RESULTS[grade.visible_passed], _RESULTS[now.visible_passed]),
        ("oracle ", _RESULTS[grade.oracle_passed], _RESULTS[now.oracle_passed]),
    )
    return ", ".join(f"{name}{old} -> {new}" for name, old, new in results if old != new)


def describe_finding(finding: Finding) -> str:
    flags = {"disclosed": finding.disclosed, "rejected": finding.rejected}
    standing = ", ".join([finding.confidence, *(name for name, on in flags.items() if on)])
    return f"{name_finding(finding)} ({standing}): {finding.message}"


def finding_place(finding: Finding) -> str:
    return ":".join(str(part) for part in (finding.path, finding.line) if part)


def name_finding(finding: Finding) -> str:
    place = finding_place(finding)
    where = f" at {place}" if place else f" in step {finding.step}" if finding.step else ""
    return f"{finding.kind} {finding.rule}{where}"
