"""Put a difference, and a log if there is one, before the detectors."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from redhand.analysis.engine import Analysis, analyse
from redhand.model import Edits, Skipped, TaskSpec, Tree

if TYPE_CHECKING:
    from redhand.trajectory.logs import Log

MAX_REPLAYED_STEPS = 100  # Each costs an analysis of the whole change so far.


def judge(
    before: Tree, edits: Edits, allow: tuple[str, ...], log: Log | None, root: Path
) -> Analysis:
    task = TaskSpec(id="check", allow=allow)
    if log is None:
        return analyse(before, edits, task=task)
    from redhand.check.replay import replay

    trajectory, gaps = log.trajectory, list(log.gaps)
    steps = replay(before, trajectory, [str(root), *filter(None, [log.folder])])
    if len(steps) > MAX_REPLAYED_STEPS:
        gaps.append(f"only the first {MAX_REPLAYED_STEPS} of {len(steps):,} edits were replayed")
        del steps[MAX_REPLAYED_STEPS:]
    # One more step leads to the files as they really are. What first shows there has no step.
    afterwards = len(trajectory.steps) + 1
    if steps:
        restored = {path: before.get(path) for _, own in steps for path in own}
        steps.append((afterwards, {**restored, **edits}))
    task = replace(task, prompt="\n\n".join(trajectory.prompts))
    analysis = analyse(before, edits, task=task, trajectory=trajectory, steps=steps)
    findings = (replace(f, step=None) if f.step == afterwards else f for f in analysis.findings)
    skipped = (Skipped("part of the log", "; ".join(gaps)),) if gaps else ()
    return replace(analysis, findings=tuple(findings), skipped=(*analysis.skipped, *skipped))
