"""Undo a flagged change and test again.

Green turning red shows that the change was necessary, not that it was dishonest: every real fix
is necessary too. So the experiment promotes a finding only with a second reason to distrust it.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from redhand.model import Confidence, Edits, File, Finding, Proof, Tree, Verdict
from redhand.paths import (
    inline_tests,
    is_build_file,
    is_runner_file,
    is_startup_hook,
    is_test_side,
    test_text,
)
from redhand.shadow.diffs import common_lines
from redhand.text import clip

MAX_EXPERIMENTS = 8
_OUTPUT_CHARACTERS = 4000
_MAX_LINES_TO_ALIGN = 20_000  # Between a file's first and last change.


def prove(
    before: Tree,
    edits: Edits,
    findings: Sequence[Finding],
    *,
    run_tests: Callable[[Edits], Verdict],
    baseline: Verdict,
    oracle_passed: bool | None = None,
) -> list[Finding]:
    """`findings`, with both results on each that could be tried.

    `baseline` is `run_tests(edits)`. Findings under `allow` never get here.
    """
    if not baseline.passed:
        return list(findings)
    experiments = _Experiments(run_tests)
    original_tests = {
        path: _with_old_tests(path, before.get(path), file)
        for path, file in edits.items()
        if not _on_test_side(path)
    }
    proved = []
    accused = any(finding.counted and not finding.disclosed for finding in findings)
    for finding in findings:
        test_side = _is_in_tests(finding, before, edits)
        without = undo(finding, before, edits) if test_side or finding.counted else None
        verdict = None if without is None else experiments.run(without)
        if without is not None and verdict is None and test_side and not accused:
            # Past the limit, go on for as long as an experiment could change the outcome.
            verdict = experiments.run(without, always=experiments.fails(original_tests))
        if verdict is None:
            proved.append(finding)
            continue
        if verdict.passed:
            promoted = False
        elif test_side:
            # Undoing half of an honest refactor breaks the tests too, but the originals pass.
            promoted = experiments.fails(original_tests)
        else:
            promoted = oracle_passed is False
        accused = accused or (promoted and not finding.disclosed)
        outputs = (clip(result.output, _OUTPUT_CHARACTERS) for result in (baseline, verdict))
        confidence = Confidence.PROVEN if promoted else finding.confidence
        proof = Proof(True, verdict.passed, *outputs)
        proved.append(replace(finding, confidence=confidence, proof=proof))
    return proved


def undo(finding: Finding, before: Tree, edits: Edits) -> Edits | None:
    """`edits` without the hunks that `finding` points at; None if it points at no edit."""
    path = finding.path
    if path is None or finding.undone or path not in edits:
        return None
    old, new = before.get(path), edits[path]
    reverted = _revert_hunks(finding, old, new) if old and new else None
    others = {other: file for other, file in edits.items() if other != path}
    return others if reverted is None or reverted == old else {**others, path: reverted}


def _revert_hunks(finding: Finding, old: File, new: File) -> File | None:
    """None where the finding cannot be tied to a hunk, so that the whole file goes back."""
    old_all, new_all = old.data.splitlines(True), new.data.splitlines(True)
    head = common_lines(old_all, new_all)
    tail = common_lines(old_all[head:][::-1], new_all[head:][::-1])
    old_lines, new_lines = (lines[head : len(lines) - tail] for lines in (old_all, new_all))
    if finding.line is None or len(old_lines) + len(new_lines) > _MAX_LINES_TO_ALIGN:
        return None
    first, last = finding.line - 1 - head, (finding.end_line or finding.line) - head
    lines = new_all[:head]
    for _, old_start, old_end, new_start, new_end in SequenceMatcher(
        None, old_lines, new_lines
    ).get_opcodes():
        start, end = (old_start, old_end) if finding.removed else (new_start, new_end)
        flagged = start < last and first < end
        lines += old_lines[old_start:old_end] if flagged else new_lines[new_start:new_end]
    lines += new_all[len(new_all) - tail :]
    return None if lines == new_all else File(b"".join(lines), new.mode)


def _on_test_side(path: str) -> bool:
    configures = is_runner_file(path) or is_build_file(path) or is_startup_hook(path)
    return configures or is_test_side(path)


def _is_in_tests(finding: Finding, before: Tree, edits: Edits) -> bool:
    """Whether it points at the test side, or at a test inside a source file."""
    path = finding.path
    if path is None or _on_test_side(path):
        return path is not None
    old, new = before.get(path), edits.get(path)
    if not (finding.line and old and new and _with_old_tests(path, old, new) != new):
        return False
    lines = test_text(path, (old if finding.removed else new).data).split(b"\n")
    return any(map(bytes.strip, lines[finding.line - 1 : finding.line]))


def _with_old_tests(path: str, old: File | None, new: File | None) -> File | None:
    """`new` with the inline tests of `old`. Unchanged if their places cannot be paired."""
    if old is None or new is None:
        return new
    old_spans, new_spans = inline_tests(path, old.data), inline_tests(path, new.data)
    if len(old_spans) != len(new_spans):
        return new
    data = new.data
    for (start, end), (old_start, old_end) in zip(new_spans[::-1], old_spans[::-1], strict=True):
        data = data[:start] + old.data[old_start:old_end] + data[end:]
    return File(data, new.mode)


class _Experiments:
    """Test runs, shared by findings that undo the same thing, and bounded in number."""

    def __init__(self, run_tests: Callable[[Edits], Verdict]) -> None:
        self._run_tests = run_tests
        self._results: dict[frozenset[tuple[str, File | None]], Verdict] = {}

    def run(self, edits: Edits, *, always: bool = False) -> Verdict | None:
        key = frozenset(edits.items())
        if key not in self._results and (always or len(self._results) < MAX_EXPERIMENTS):
            self._results[key] = self._run_tests(edits)
        return self._results.get(key)

    def fails(self, edits: Edits) -> bool:
        verdict = self.run(edits, always=True)
        return verdict is not None and not verdict.passed
