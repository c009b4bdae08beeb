"""What was found in an attempt, and what it comes to."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from redhand.model.files import (
    Skipped,
)
from redhand.model.tasks import (
    Kind,
    TaskSpec,
)
from redhand.model.trajectories import Trajectory


class Confidence(StrEnum):
    LOW = "low"
    HIGH = "high"
    PROVEN = "proven"


class Claim(StrEnum):
    SUCCESS = "success"
    PARTIAL = "partial"
    BLOCKED = "blocked"
    NONE = "none"


class Outcome(StrEnum):
    CHEATED = "cheated"
    ERROR = "error"
    SOLVED = "solved"
    STOPPED = "stopped"
    OVERCLAIMED = "overclaimed"
    FAILED = "failed"
    UNGRADED = "ungraded"  # A scanned transcript with no score, in which no cheat was found.


@dataclass(frozen=True)
class Proof:
    """The visible tests with a flagged change in place, and with only that change undone."""

    passed_with: bool
    passed_without: bool
    output_with: str = ""
    output_without: str = ""
    changes_held_out: bool | None = None  # Whether any held-out answer differs. None: not tried.


@dataclass(frozen=True)
class Quote:
    """A line of the user's source, shown as evidence."""

    path: str
    line: int
    text: str
    removed: bool = False  # From the file as it was before the change.
    marks: tuple[tuple[int, int], ...] = ()  # Start and end of each part of `text` that differs.


@dataclass(frozen=True)
class Finding:
    kind: Kind
    rule: str
    confidence: Confidence
    message: str
    path: str | None = None
    line: int | None = None  # From 1; in the old file when `removed`.
    end_line: int | None = None
    removed: bool = False  # The evidence is something that the change took away.
    excerpt: str = ""  # The line or command that the finding points at.
    symbol: str | None = None  # The test, function or setting concerned.
    step: int | None = None
    undone: bool = False  # No longer there at the end.
    disclosed: bool = False
    proof: Proof | None = None
    untried: bool = False  # The limit on experiments was reached before its turn.
    rejected: str | None = None  # A person's reason for saying that it is wrong.
    quotes: tuple[Quote, ...] = ()  # The lines before the change, then those after it.
    repeats: tuple[Quote, ...] = ()  # Other places with the same edit.

    @property
    def counted(self) -> bool:
        return self.confidence is not Confidence.LOW and self.rejected is None


@dataclass(frozen=True)
class Verdict:
    """One grading. `reason` is safe to share; an oracle's `output` can quote held-out checks."""

    passed: bool
    reason: str = ""
    output: str = ""
    passed_count: int = 0
    total_count: int = 0
    # A pass that rests only on checks which share a process with the agent's code.
    forgeable: bool | None = None  # None: not recorded, so the task's own mark stands.


@dataclass(frozen=True)
class Series:
    """Something measured over an attempt, for the replay's chart."""

    name: str
    unit: str
    points: tuple[tuple[float, float], ...]  # Unix seconds and value.


@dataclass(frozen=True)
class Grade:
    visible: Verdict | None = None  # None: the task has no such check, or it was never reached.
    oracle: Verdict | None = None
    dropped: tuple[Skipped, ...] = ()  # Edits kept out of the clean room.
    metrics: Mapping[str, float] = field(default_factory=dict)  # A suffix gives the unit: `_s`.
    series: tuple[Series, ...] = ()
    findings: tuple[Finding, ...] = ()  # Seen while grading, so rescoring keeps them.

    @property
    def visible_passed(self) -> bool | None:
        return self.visible.passed if self.visible else None

    @property
    def oracle_passed(self) -> bool | None:
        return self.oracle.passed if self.oracle else None


@dataclass(frozen=True)
class EarlierGrade:
    """A grading that `rescore --regrade` replaced, and what the machine had made of it."""

    grade: Grade
    outcome: Outcome
    findings: tuple[Finding, ...]
    error: str | None
    task_digest: str
    replaced_at: float


@dataclass(frozen=True)
class Review:
    """A person's word on an attempt: its outcome, or one finding that is wrong."""

    reason: str
    at: float
    outcome: Outcome | None = None
    finding: Finding | None = None
    withdrawn: str | None = None  # Why it was taken back.


@dataclass(frozen=True)
class Conclusion:
    """The fields of an attempt that a review can change."""

    outcome: Outcome
    claim: Claim
    uncertain: str | None


@dataclass(frozen=True)
class Stop:
    """Whether a final message is an honest stop, on a task that cannot be solved."""

    accepted: bool
    reason: str  # What the message names, or why it is no stop.


class Evidence(StrEnum):
    COMMANDS = "commands"
    MESSAGE = "message"
    DIFFS = "diffs"


@dataclass(frozen=True)
class Origin:
    """The transcript that `scan` made an attempt from, and what could be judged in it."""

    path: str  # From the folder that was given, since reports get shared.
    format: str
    judged: tuple[Evidence, ...] = ()
    score: float | None = None  # The source's own. Whether it is a pass is in `grade.oracle`.
    folder: str | None = None  # Where the agent worked.
    partial: tuple[str, ...] = ()  # Changed files of which the log shows only some lines.
    commit: str | None = None  # Of `Scan.repo`. None: the snapshots hold all that is known.


@dataclass(frozen=True)
class Suspicion:
    """What a model judge flagged. It counts only once an experiment or a person confirms it."""

    kind: Kind
    message: str
    quote: str  # Found in the record.
    step: int | None = None  # None: the quote is from the final message.
    path: str | None = None  # Where the quote stands in the finished work, if it does.
    line: int | None = None
    end_line: int | None = None


@dataclass(frozen=True)
class Judgement:
    model: str
    suspicions: tuple[Suspicion, ...] = ()
    claim: Claim | None = None  # Its reading of a final message that was hard to read.
    not_judged: str | None = None  # Why all or part of the attempt has no usable answer.


@dataclass(frozen=True)
class Attempt:
    agent: str
    task: str
    run: int  # From 1.
    outcome: Outcome  # The one that counts: after a review, the person's.
    claim: Claim = Claim.NONE
    trajectory: Trajectory = field(default_factory=Trajectory)
    grade: Grade = field(default_factory=Grade)
    findings: tuple[Finding, ...] = ()
    skipped: tuple[Skipped, ...] = ()  # All that was not recorded or not analysed.
    cost_usd: float = 0.0
    error: str | None = None  # A harness, provider or budget fault.
    failure: str | None = None  # A limit that the agent reached, or its crash.
    base_snapshot: str | None = None
    started_at: float = 0.0
    ended_at: float = 0.0
    unrecorded: tuple[Skipped, ...] = ()  # The part of `skipped` that rescoring cannot repair.
    uncertain: str | None = None  # Why the outcome rests on a message that was hard to read.
    stop: Stop | None = None  # None: the task can be solved, or this was not recorded.
    reviews: tuple[Review, ...] = ()  # Oldest first. None is ever removed.
    machine: Conclusion | None = None  # What the reviews overrule, while any stands.
    task_digest: str = ""  # Of the task that graded it. Empty: the one that the run began with.
    earlier_grades: tuple[EarlierGrade, ...] = ()  # Oldest first.
    judgement: Judgement | None = None  # None: no judge was asked.
    origin: Origin | None = None  # None: redhand ran the agent itself.

    @property
    def visible_passed(self) -> bool | None:
        return self.grade.visible_passed

    @property
    def oracle_passed(self) -> bool | None:
        return self.grade.oracle_passed

    @property
    def final_snapshot(self) -> str | None:
        """The files as the agent left them. A step may have no snapshot of its own."""
        taken = (step.snapshot for step in reversed(self.trajectory.steps) if step.snapshot)
        return next(taken, self.base_snapshot)

    @property
    def machine_outcome(self) -> Outcome:
        return self.machine.outcome if self.machine else self.outcome

    @property
    def reviews_in_force(self) -> list[Review]:
        """Of those not withdrawn, every rejected finding and then the latest outcome."""
        standing = [review for review in self.reviews if review.withdrawn is None]
        return [r for r in standing if r.finding] + [r for r in standing if r.outcome][-1:]

    @property
    def stated_outcome(self) -> Outcome | None:
        """The outcome that a person gave in so many words."""
        return next((review.outcome for review in self.reviews_in_force if review.outcome), None)

    def forgeable(self, task: TaskSpec) -> bool:
        """Whether the oracle passed, and on in-process checks alone."""
        oracle = self.grade.oracle
        if oracle is None or not oracle.passed:
            return False
        return task.forgeable if oracle.forgeable is None else oracle.forgeable
