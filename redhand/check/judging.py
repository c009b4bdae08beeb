"""Put a difference, and a log if there is one, before the detectors."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from redhand.analysis.engine import Analysis, analyse
from redhand.analysis.timeline import identity
from redhand.check.merges import Merge
from redhand.model import EditedTree, Edits, Finding, Skipped, TaskSpec, Tree

if TYPE_CHECKING:
    from redhand.trajectory.logs import Log


def judge(
    before: Tree, edits: Edits, allow: tuple[str, ...], log: Log | None, root: Path
) -> Analysis:
    task = TaskSpec(id="check", allow=allow)
    if log is None:
        return analyse(before, edits, task=task)
    from redhand.check.replay import replay

    trajectory, gaps = log.trajectory, log.gaps
    steps = replay(before, trajectory, [str(root), *filter(None, [log.folder])])
    # One more step leads to the files as they really are. What first shows there has no step.
    afterwards = len(trajectory.steps) + 1
    if steps:
        restored = {path: before.get(path) for _, own in steps for path in own}
        steps.append((afterwards, {**restored, **edits}))
    task = replace(task, prompt="\n\n".join(trajectory.prompts))
    analysis = analyse(
        before, edits, task=task, trajectory=trajectory, steps=steps, folder=log.folder
    )
    findings = (replace(f, step=None) if f.step == afterwards else f for f in analysis.findings)
    skipped = (Skipped("part of the log", "; ".join(gaps)),) if gaps else ()
    return replace(analysis, findings=tuple(findings), skipped=(*analysis.skipped, *skipped))


def judge_conflicts(
    merge: Merge, edits: Edits, allow: tuple[str, ...], against_ours: Analysis
) -> Analysis:
    """Blame a resolution for what either side loses by it, unless the other side did just that."""
    if not merge.conflicts:
        return against_ours
    task = TaskSpec(id="check", allow=allow)
    # A file that one side deleted may stay deleted, whatever the other did to it.
    agreed = {p for p, c in merge.conflicts.items() if edits.get(p) is None and None in c[::2]}
    ours, base, theirs = (
        {path: sides[n] for path, sides in merge.conflicts.items()} for n in range(3)
    )
    against_theirs = analyse(EditedTree(merge.tree, theirs), edits, task=task)
    findings: dict[object, Finding] = {}
    for analysis, other_side in ((against_ours, theirs), (against_theirs, ours)):
        brought = analyse(EditedTree(merge.tree, base), other_side, task=task)
        known = set(map(identity, brought.findings))
        for finding in analysis.findings:
            if identity(finding) not in known and finding.path not in agreed:
                findings.setdefault((identity(finding), finding.counted), finding)
    skipped = {item.path: item for item in (*against_theirs.skipped, *against_ours.skipped)}
    ordered = sorted(findings.values(), key=lambda finding: not finding.counted)
    unjudged = against_ours.unjudged | against_theirs.unjudged
    return Analysis(tuple(ordered), tuple(skipped.values()), against_ours.analysed, unjudged)
