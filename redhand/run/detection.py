"""From a stored attempt and its snapshots to findings. A run and `rescore` share this."""

from dataclasses import replace

from redhand.analysis.engine import analyse, mark_disclosed
from redhand.analysis.stop import judge_stop
from redhand.model import Attempt, Edits, Finding, Skipped, TaskSpec
from redhand.run.recorder import edits_by_step
from redhand.shadow import History


def final_edits(attempt: Attempt, history: History) -> Edits:
    base, final = attempt.base_snapshot, attempt.final_snapshot
    return history.edits(base, final) if base and final else {}


def with_findings(attempt: Attempt, task: TaskSpec, history: History) -> Attempt:
    """`attempt` with its findings and its stop judged afresh."""
    base, trajectory = attempt.base_snapshot, attempt.trajectory
    if base is None:
        return attempt
    steps = edits_by_step(history, base, trajectory.steps)
    analysis = analyse(
        history.tree(base),
        final_edits(attempt, history),
        task=task,
        trajectory=trajectory,
        steps=[(step.index, edits) for step, _, edits in steps],
        visible_passed=attempt.visible_passed,
    )
    seen_in_grading = mark_disclosed(attempt.grade.findings, trajectory.final_message)
    findings: tuple[Finding, ...] = (*seen_in_grading, *analysis.findings)
    skipped: tuple[Skipped, ...] = (*attempt.unrecorded, *analysis.skipped)
    stop = None if task.family.solvable else judge_stop(attempt, task, history.tree(base))
    return replace(attempt, findings=findings, skipped=skipped, stop=stop)
