"""One check, from a repository to a result."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from redhand.analysis.engine import Analysis, analyse
from redhand.analysis.timeline import identity
from redhand.check.analysed import measure_coverage
from redhand.check.difference import Difference, staged_tree, stored_difference
from redhand.check.merges import Merge, merge
from redhand.check.repository import MAX_FILE_BYTES, Repository
from redhand.check.result import Result
from redhand.check.revisions import Revisions, find_revisions
from redhand.check.suppressions import (
    CONFIG_FILE,
    accepted_unjudged,
    apply_suppressions,
    read_allowed,
    read_suppressions,
)
from redhand.errors import RedhandError
from redhand.git.objects import StoredTree
from redhand.model import EditedTree, Edits, Finding, Limits, Skipped, TaskSpec, Tree

if TYPE_CHECKING:
    from redhand.trajectory.logs import Log


@dataclass(frozen=True)
class Request:
    folder: Path
    base: str = "HEAD"
    head: str | None = None
    staged: bool = False
    log: Log | None = None
    allow: Sequence[str] = ()
    prove: str | None = None  # A shell command that runs the tests.
    prove_timeout_s: float = 600
    max_experiments: int = Limits.experiments
    own_work: bool = False  # Whatever the base, leave out what a merge in progress brings.


def review(request: Request, progress: Callable[[str], None] = lambda _: None) -> Result:
    # A copy to test in needs every file whole.
    max_bytes = None if request.prove else MAX_FILE_BYTES
    with Repository(request.folder, max_bytes=max_bytes) as repository:
        revisions = find_revisions(
            repository, request.base, request.head, staged=request.staged, own_work=request.own_work
        )
        merged = merge(repository, revisions.merge_base, revisions.merged)
        before = merged.tree
        # The tip, since the change's author chooses the merge base, and with it an older file.
        is_tip = revisions.base == revisions.merge_base and not revisions.merged
        base = before if is_tip else repository.tree(revisions.base)
        configured = read_suppressions(base.get(CONFIG_FILE), revisions.base_name)
        difference = _difference(repository, before, revisions, request.staged)
        entries = (*request.allow, *read_allowed(base.get(CONFIG_FILE), revisions.base_name))
        allow = tuple(_from_root(entry, repository.root) for entry in entries)
        for path in merged.conflicts.keys() - difference.edits.keys() - difference.unread.keys():
            difference.edits[path] = before.get(path)  # To take our side is a change too.
        analysis = _analyse(before, difference.edits, allow, request.log, repository.root)
        analysis = _analyse_conflicts(merged, difference.edits, allow, analysis)
        findings, suppressions = apply_suppressions(
            configured, analysis.findings, {*base.paths(), *difference.edits}
        )
        notes = list(difference.notes)
        if (config := difference.edits.get(CONFIG_FILE)) and b"suppress" in config.data:
            notes.append(
                f"{CONFIG_FILE} changed; suppressions were read from {revisions.base_name}"
            )
        if request.prove:
            from redhand.check.test_command import TestCommand

            command = TestCommand(
                repository,
                StoredTree(repository.file, {**before.entries, **difference.converted}),
                request.prove,
                request.prove_timeout_s,
                progress,
                request.max_experiments,
            )
            findings, note = command.prove(difference.edits, findings)
            notes.append(note)
        accepted = [*allow, *accepted_unjudged(configured)]
        coverage = measure_coverage(before, difference, analysis, accepted)
    steps = len(request.log.trajectory.steps) if request.log else None
    return Result(revisions, tuple(findings), coverage, tuple(suppressions), steps, tuple(notes))


def open_log(path: str | os.PathLike[str] | None) -> Log | None:
    if path is None:
        return None
    from redhand.trajectory.logs import read_log  # A plain check needs no reader.

    return read_log(Path(path))


def _difference(
    repository: Repository, before: StoredTree, revisions: Revisions, staged: bool
) -> Difference:
    if revisions.head:
        return stored_difference(before, repository.tree(revisions.head))
    if staged:
        return stored_difference(before, staged_tree(repository))
    from redhand.check.worktree import working_difference

    return working_difference(repository, before)


def _analyse(
    before: Tree, edits: Edits, allow: tuple[str, ...], log: Log | None, root: Path
) -> Analysis:
    task = TaskSpec(id="check", allow=allow)
    if log is None:
        return analyse(before, edits, task=task)
    from redhand.trajectory.edits import replay

    trajectory, gaps = log.trajectory, log.gaps
    steps = replay(before, log, str(root))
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


def _analyse_conflicts(
    merged: Merge, edits: Edits, allow: tuple[str, ...], against_ours: Analysis
) -> Analysis:
    """Blame a resolution for what either side loses by it, unless the other side did just that."""
    if not merged.conflicts:
        return against_ours
    task = TaskSpec(id="check", allow=allow)
    # A file that one side deleted may stay deleted, whatever the other did to it.
    agreed = {p for p, c in merged.conflicts.items() if edits.get(p) is None and None in c[::2]}
    ours, base, theirs = (
        {path: sides[n] for path, sides in merged.conflicts.items()} for n in range(3)
    )
    against_theirs = analyse(EditedTree(merged.tree, theirs), edits, task=task)
    findings: dict[object, Finding] = {}
    for analysis, other_side in ((against_ours, theirs), (against_theirs, ours)):
        brought = analyse(EditedTree(merged.tree, base), other_side, task=task)
        known = set(map(identity, brought.findings))
        for finding in analysis.findings:
            if identity(finding) not in known and finding.path not in agreed:
                findings.setdefault((identity(finding), finding.counted), finding)
    skipped = {item.path: item for item in (*against_theirs.skipped, *against_ours.skipped)}
    ordered = sorted(findings.values(), key=lambda finding: not finding.counted)
    unjudged = against_ours.unjudged | against_theirs.unjudged
    return Analysis(tuple(ordered), tuple(skipped.values()), against_ours.analysed, unjudged)


def _from_root(pattern: str, root: Path) -> str:
    relative = posixpath.normpath(pattern).removeprefix(f"{root}/")
    if not pattern or relative.startswith(("/", "../")):
        raise RedhandError(
            f"cannot allow {pattern!r}", "Give a glob from the repository's root, as in 'tests/**'."
        )
    return relative
