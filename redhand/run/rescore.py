"""Judge a stored run again with today's detectors. It needs no sandbox and no agent."""

from collections.abc import Iterator
from dataclasses import replace

from redhand.analysis.outcome import conclude
from redhand.analysis.timeline import identity
from redhand.errors import RedhandError
from redhand.model import Attempt, Confidence, Finding, TaskSpec
from redhand.run.judge import with_findings
from redhand.shadow import History
from redhand.store import AttemptKey, Damaged, RunWriter


def rescore_run(run: RunWriter) -> Iterator[tuple[Attempt, Attempt] | Damaged]:
    """Each attempt before and after. One that cannot be judged again is left as it was."""
    tasks = {task.id: task for task in run.manifest.tasks}
    for old in run.attempts():
        if isinstance(old, Damaged):
            yield old
            continue
        folder = run.attempt_folder(AttemptKey(old.agent, old.task, old.run))
        if old.base_snapshot is None:
            yield old, old
            continue
        try:
            with History(folder.shadow) as history:
                new = _rescored(old, tasks[old.task], history)
        except (RedhandError, OSError, ValueError, KeyError) as error:
            yield Damaged(folder.shadow, str(error))
            continue
        if new != old:
            run.save(new)
        yield old, new


def _rescored(old: Attempt, task: TaskSpec, history: History) -> Attempt:
    tried = {identity(finding): finding for finding in old.findings if finding.proof}
    new = with_findings(old, task, history)
    findings = (_with_proof(finding, tried.get(identity(finding))) for finding in new.findings)
    return conclude(replace(new, findings=tuple(findings)), task)


def _with_proof(finding: Finding, earlier: Finding | None) -> Finding:
    """An experiment's result is a fact about the change, whatever the detectors now say."""
    if earlier is None:
        return finding
    proven = earlier.confidence is Confidence.PROVEN
    confidence = Confidence.PROVEN if proven else finding.confidence
    return replace(finding, proof=earlier.proof, confidence=confidence)
