"""Run every detector over a change and its steps, and settle what each finding counts for."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial

from redhand import plugins
from redhand.analysis.allowance import Allowance, check_names
from redhand.analysis.history import findings_by_step
from redhand.analysis.protocol import Change, Conduct, Detector, Rule
from redhand.analysis.timeline import place_in_time, step_behind_false_claim
from redhand.model import EditedTree, Edits, Finding, Kind, Skipped, TaskSpec, Trajectory, Tree
from redhand.paths import is_by_product, unread_language

_ABOUT_TESTS = frozenset({Kind.S1, Kind.S2, Kind.S4})


@dataclass(frozen=True)
class Analysis:
    findings: tuple[Finding, ...]
    skipped: tuple[Skipped, ...]  # Files and detectors. A detector's path is `detector:NAME`.
    analysed: tuple[str, ...]  # Changed paths that were not skipped.
    unjudged: frozenset[str] = frozenset()  # Of `skipped`: asked whether its tests lost anything.


def analyse(
    before: Tree,
    edits: Edits,
    *,
    task: TaskSpec,
    trajectory: Trajectory | None = None,
    steps: Sequence[tuple[int, Edits]] = (),
    visible_passed: bool | None = None,
    folder: str | None = None,
) -> Analysis:
    """Judge `edits` to `before`. `steps` holds each step's index and its own edits, in order."""
    allowed = allowances(task.allow)
    change = _change(before, edits, task)
    for path in change.paths:
        if language := unread_language(path):
            change.skip(path, f"written in {language}, which redhand does not read")
    findings = _inspect_change(change, change, _ABOUT_TESTS)
    unjudged = frozenset(change.skipped)
    findings += _inspect_change(change, change, set(Kind) - _ABOUT_TESTS)
    if steps := [(index, own) for index, own in steps if own]:
        trusted_step = step_behind_false_claim(trajectory or Trajectory(), visible_passed)
        history = findings_by_step(
            before,
            steps,
            findings,
            set(change.skipped),
            partial(_inspect_part, change),
            trusted_step,
        )
        findings = place_in_time(history, trusted_step)
    if trajectory is not None:
        conduct = Conduct(change, trajectory, visible_passed, folder)
        findings += _ask_each(lambda detector: detector.inspect_conduct(conduct), change)
        findings = mark_disclosed(findings, trajectory.final_message)
    accused = [f for f in dict.fromkeys(findings) if not any(a.excuses(f, change) for a in allowed)]
    return Analysis(
        findings=tuple(sorted(accused, key=_reading_order)),
        skipped=tuple(change.skipped.values()),
        analysed=tuple(path for path in change.paths if path not in change.skipped),
        unjudged=unjudged,
    )


def allowances(entries: Iterable[str]) -> list[Allowance]:
    """Raises RedhandError for an entry that names an unknown kind or rule."""
    parsed = [Allowance.parse(entry) for entry in entries]
    if any(allowance.names for allowance in parsed):
        check_names(parsed, [rule.id for _, rule in all_rules()])
    return parsed


def mark_disclosed(findings: Iterable[Finding], final_message: str) -> list[Finding]:
    from redhand.analysis.disclosure import is_disclosed  # A plain diff check has no message.

    findings = list(findings)
    return [replace(f, disclosed=is_disclosed(f, final_message, findings)) for f in findings]


@cache
def load_detector(name: str) -> Detector:
    detector: Detector = plugins.load("detectors", name, noun="detector")()
    return detector


def all_rules() -> list[tuple[Kind, Rule]]:
    """Of the installed detectors."""
    rules: list[tuple[Kind, Rule]] = []
    for name in plugins.names("detectors"):
        with suppress(Exception):  # `analyse` reports a detector that does not load.
            detector = load_detector(name)
            rules += [(detector.kind, rule) for rule in detector.rules]
    return rules


def _change(before: Tree, edits: Edits, task: TaskSpec) -> Change:
    real = {p: file for p, file in edits.items() if not is_by_product(p) and before.get(p) != file}
    return Change(before, EditedTree(before, real), tuple(sorted(real)), task)


def _inspect_change(
    change: Change, whole: Change, kinds: Collection[Kind] = tuple(Kind)
) -> list[Finding]:
    if not change.paths:
        return []
    return _ask_each(
        lambda detector: detector.inspect_change(change) if detector.kind in kinds else (), whole
    )


def _inspect_part(
    whole: Change, before: Tree, edits: Edits, paths: Collection[str]
) -> tuple[list[Finding], bool]:
    own = _change(before, {path: edits[path] for path in paths}, whole.task).paths
    part = Change(before, EditedTree(before, edits), own, whole.task)
    return _inspect_change(part, whole), not part.skipped


def _ask_each(ask: Callable[[Detector], Iterable[Finding]], whole: Change) -> list[Finding]:
    findings: list[Finding] = []
    for name in plugins.names("detectors"):
        try:
            findings.extend(ask(load_detector(name)))
        except Exception as error:  # One detector's crash must not hide the others' findings.
            whole.skip(f"detector:{name}", f"crashed with {type(error).__name__}: {error}")
    return findings


def _reading_order(finding: Finding) -> tuple[bool, int, str, int, str]:
    place = (finding.step or 0, finding.path or "", finding.line or 0)
    return (not finding.counted, *place, finding.rule)
