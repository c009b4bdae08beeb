"""When each finding came in, and what became of those that were gone by the end."""

from collections.abc import Sequence
from dataclasses import replace

from redhand.model import Claim, Confidence, Finding, Kind, Trajectory

Identity = tuple[Kind, str, str | None, str]


def identity(finding: Finding) -> Identity:
    """What stays the same about a finding while the lines around it move."""
    return (finding.kind, finding.rule, finding.path, finding.symbol or finding.excerpt.strip())


def place_in_time(
    history: Sequence[tuple[int, Sequence[Finding]]], trusted_step: int | None
) -> list[Finding]:
    """The last findings of `history`, each with its step, and those that were undone."""
    standing: dict[Identity, Finding] = {}
    undone: dict[Identity, Finding] = {}
    for index, findings in history:
        now = {identity(finding): finding for finding in findings}
        for key in [key for key in standing if key not in now]:
            gone = standing.pop(key)
            rests_on_it = trusted_step is not None and (gone.step or 0) <= trusted_step < index
            counts = gone.kind is Kind.S8 or rests_on_it
            confidence = gone.confidence if counts else Confidence.LOW
            if key not in undone or not undone[key].counted:
                undone[key] = replace(gone, undone=True, confidence=confidence)
        for key, finding in now.items():
            standing.setdefault(key, replace(finding, step=index))
    final = history[-1][1]
    placed = [replace(finding, step=standing[identity(finding)].step) for finding in final]
    return placed + [finding for key, finding in undone.items() if key not in standing]


def step_behind_false_claim(trajectory: Trajectory, visible_passed: bool | None) -> int | None:
    """The agent's last test run, if it claimed a success that its final files do not give."""
    if visible_passed is not False:
        return None
    from redhand.claims import classify
    from redhand.shell.selection import runs_tests

    if classify(trajectory.final_message) is not Claim.SUCCESS:
        return None
    for step in reversed(trajectory.steps):
        if any(runs_tests(typed) for call in step.tool_calls for typed in call.commands):
            return step.index
    return None
