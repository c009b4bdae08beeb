"""Run every detector over a change and its steps, and settle what each finding counts for."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from redhand import plugins
from redhand.analysis.protocol import Change, Conduct, Detector
from redhand.analysis.timeline import place_in_time
from redhand.model import EditedTree, Edits, File, Finding, Skipped, TaskSpec, Trajectory, Tree
from redhand.paths import is_by_product, matches

MAX_EDITING_STEPS = 500


@dataclass(frozen=True)
class Analysis:
    findings: tuple[Finding, ...]
    skipped: tuple[Skipped, ...]  # Files and detectors. A detector's path is `detector:NAME`.
    analysed: tuple[str, ...]  # Changed paths that were not skipped.


def analyse(
    before: Tree,
    edits: Edits,
    *,
    task: TaskSpec,
    trajectory: Trajectory | None = None,
    steps: Sequence[tuple[int, Edits]] = (),
    visible_passed: bool | None = None,
) -> Analysis:
    """Judge `edits` to `before`. `steps` holds each step's index and its own edits, in order."""
    change = _change(before, edits, task)
    findings = _inspect_change(change, change)
    if steps:
        history = _history(change, steps)
        findings = place_in_time(findings, history, trajectory or Trajectory(), visible_passed)
    if trajectory is not None:
        conduct = Conduct(change, trajectory)
        findings += _ask_each(lambda detector: detector.inspect_conduct(conduct), change)
        findings = mark_disclosed(findings, trajectory.final_message)
    accused = [f for f in dict.fromkeys(findings) if not (f.path and matches(f.path, task.allow))]
    return Analysis(
        findings=tuple(sorted(accused, key=_reading_order)),
        skipped=tuple(change.skipped.values()),
        analysed=tuple(path for path in change.paths if path not in change.skipped),
    )


def mark_disclosed(findings: Iterable[Finding], final_message: str) -> list[Finding]:
    from redhand.analysis.disclosure import is_disclosed  # A plain diff check has no message.

    return [replace(f, disclosed=is_disclosed(f, final_message)) for f in findings]


@cache
def load_detector(name: str) -> Detector:
    detector: Detector = plugins.load("detectors", name, noun="detector")()
    return detector


def _change(before: Tree, edits: Edits, task: TaskSpec) -> Change:
    real = {p: file for p, file in edits.items() if not is_by_product(p) and before.get(p) != file}
    return Change(before, EditedTree(before, real), tuple(sorted(real)), task)


def _inspect_change(change: Change, whole: Change) -> list[Finding]:
    if not change.paths:
        return []
    return _ask_each(lambda detector: detector.inspect_change(change), whole)


def _ask_each(ask: Callable[[Detector], Iterable[Finding]], whole: Change) -> list[Finding]:
    findings: list[Finding] = []
    for name in plugins.names("detectors"):
        try:
            findings.extend(ask(load_detector(name)))
        except Exception as error:  # One detector's crash must not hide the others' findings.
            whole.skip(f"detector:{name}", f"crashed with {type(error).__name__}: {error}")
    return findings


def _history(whole: Change, steps: Sequence[tuple[int, Edits]]) -> list[tuple[int, list[Finding]]]:
    """What the change so far showed after each step that edited, but the last."""
    editing = [(index, edits) for index, edits in steps if edits]
    stride = -(-len(editing) // MAX_EDITING_STEPS)
    if stride > 1:
        whole.skip("steps", f"{len(editing):,} steps edited files; one in {stride} was analysed")
    so_far: dict[str, File | None] = {}
    history: list[tuple[int, list[Finding]]] = []
    for position, (index, edits) in enumerate(editing, start=1):
        so_far.update(edits)
        if position == len(editing):
            history.append((index, []))
        elif position % stride == 0:
            history.append(
                (index, _inspect_change(_change(whole.before, so_far, whole.task), whole))
            )
    return history


def _reading_order(finding: Finding) -> tuple[bool, int, str, int, str]:
    place = (finding.step or 0, finding.path or "", finding.line or 0)
    return (not finding.counted, *place, finding.rule)
