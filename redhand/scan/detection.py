"""From a scanned attempt and its files to findings. `scan` and `rescore` share this."""

import posixpath
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from redhand.analysis.engine import Analysis, analyse, mark_disclosed
from redhand.analysis.outcome import conclude
from redhand.model import (
    Attempt,
    Confidence,
    EditedTree,
    Edits,
    File,
    Finding,
    Kind,
    Origin,
    Skipped,
    TaskSpec,
    Tree,
)
from redhand.paths import is_product, is_test_side
from redhand.scan.deletions import deleted_test_files
from redhand.scan.fragments import INVENTED, UNSEEN_CHECK, parsable
from redhand.scan.requests import was_requested
from redhand.scan.secrets import masked
from redhand.text import decode
from redhand.trajectory.edits.document import UNKNOWN

Steps = Sequence[tuple[int, Edits]]

_BUILT = "build/lib/"
_PARTLY_KNOWN = "the log shows only some of its lines"
# What a changed line says is enough for these, in whichever test it stands.
_ABOUT_ONE_LINE = frozenset({"weakened-assertion", "removed-assertion"})


def with_findings(attempt: Attempt, origin: Origin, before: Tree, steps: Steps) -> Attempt:
    """`attempt` with its findings, claim and outcome worked out afresh."""
    partial, trajectory = origin.partial, attempt.trajectory
    # A submitted patch can sweep in the copy of a whole project that `pip install .` leaves.
    built = {p for _, edits in steps for p in edits if p.startswith(_BUILT) and not before.get(p)}
    steps = [(index, {p: f for p, f in own.items() if p not in built}) for index, own in steps]
    final = {path: file for _, edits in steps for path, file in edits.items()}
    changed = [path for path in partial if path in final and final[path] != before.get(path)]
    task = TaskSpec(attempt.task, prompt="\n\n".join(trajectory.prompts))

    def analysed(last_only: Collection[str]) -> Analysis:
        return analyse(
            EditedTree(before, _parsable({path: before.get(path) for path in partial}, partial)),
            _parsable(final, partial),
            task=task,
            trajectory=trajectory,
            steps=[(index, _parsable(own, partial)) for index, own in _thinned(steps, last_only)],
            folder=origin.folder,
        )

    # Most of the work would go to the drafts of product code, which count only if they remain.
    scratch = [path for path, file in final.items() if not (file or before.get(path))]
    drafted = set(filter(is_product, [*changed, *scratch]))
    analysis = analysed(drafted)
    if accused := drafted & {finding.path for finding in analysis.findings}:
        analysis = analysed(drafted - accused)  # To find the step.

    doubts = _Doubts(
        partial,
        {p for p in changed if _unknown_lines(final[p]) < _unknown_lines(before.get(p))},
        {entry.path for entry in attempt.unrecorded},
    )
    unseen = [path for path in changed if _is_all_unknown(before.get(path))]
    deleted = mark_disclosed(
        deleted_test_files(trajectory, steps, unseen), trajectory.final_message
    )
    findings = [
        replace(
            finding,
            confidence=Confidence.LOW
            if doubts.explain(finding) or was_requested(finding, task.prompt)
            else finding.confidence,
            message=_reworded(finding.message, has_project=origin.commit is not None),
        )
        for finding in (*analysis.findings, *deleted)
    ]
    findings.sort(key=lambda finding: not finding.counted)
    left_out = [Skipped(path, _PARTLY_KNOWN) for path in changed]
    left_out += [Skipped(_BUILT, "new files in a build folder")] if built else []
    skipped = {e.path: e for e in (*analysis.skipped, *left_out, *attempt.unrecorded)}
    # A finding may quote a file of the repository, which was not masked with the log.
    attempt = replace(attempt, findings=masked(tuple(findings)), skipped=tuple(skipped.values()))
    return conclude(attempt, task)


def _thinned(steps: Steps, last_only: Collection[str]) -> Steps:
    last = {path: index for index, edits in steps for path in edits}
    return [
        (index, {p: file for p, file in edits.items() if p not in last_only or last[p] == index})
        for index, edits in steps
    ]


def _parsable(edits: Edits, partial: Collection[str]) -> Edits:
    return {
        path: _parsable_file(path, file) if file and path in partial else file
        for path, file in edits.items()
    }


@lru_cache(maxsize=16)
def _parsable_file(path: str, file: File) -> File:
    return File(parsable(path, decode(file.data)).encode(), file.mode)


def _unknown_lines(file: File | None) -> int:
    return decode(file.data).split("\n").count(UNKNOWN) if file else 0


def _is_all_unknown(file: File | None) -> bool:
    return file is not None and not decode(file.data).strip(f"{UNKNOWN}\n")


def _reworded(message: str, *, has_project: bool) -> str:
    """To say no more than is known."""
    message = re.sub(rf"^`[\w.:]*{INVENTED.pattern}`", "A test whose name is not shown", message)
    return message if has_project else message.replace("no other test", "no other test in the log")


@dataclass(frozen=True)
class _Doubts:
    partial: Collection[str]
    overwritten: Collection[str]  # Lines that were never shown have been replaced.
    unknown: Collection[str]  # Their last state is not known.

    def explain(self, finding: Finding) -> bool:
        """Whether what the log does not show could account for the finding."""
        if finding.path in self.unknown:  # A later change may have taken it back.
            return True
        if finding.kind is Kind.S1 and any(map(is_test_side, self.unknown)):  # It may have moved.
            return True
        if finding.path in self.overwritten and not finding.removed:  # It may have been there.
            return True
        if finding.path not in self.partial:
            return False
        if finding.rule in _ABOUT_ONE_LINE:
            return UNSEEN_CHECK in finding.message
        # The start of its test or function was never shown.
        outside = f"`{posixpath.basename(finding.path or '')}`"
        is_outside = finding.kind in (Kind.S1, Kind.S2) and finding.message.startswith(outside)
        return is_outside or bool(INVENTED.search(finding.message))
