"""Run the detectors on files given as text.

Mark each line that should be flagged in place, in the old file for something removed:

    assert total([1, 2]) > 0  # flag: weakened-assertion
    expect(total([1, 2])).toBe(4); // low: changed-expectation

`flag` is a counted finding and `low` one that is not. Marks are cut out before the analysis.
"""

import re
from textwrap import dedent

from redhand.analysis.engine import analyse
from redhand.model import File, MemoryTree, Step, TaskSpec, ToolCall, Trajectory

_MARK = re.compile(r"[ \t]*(?:#|//) (flag|low): ([a-z-]+(?:, [a-z-]+)*)$", re.MULTILINE)


def tidy(text):
    return dedent(text).removeprefix("\n")


def as_file(text):
    if text is None or isinstance(text, File):
        return text
    return File(text if isinstance(text, bytes) else _MARK.sub("", tidy(text)).encode())


def analysis_of(before, after, *, commands=(), final_message="", task=None, **options):
    """`after` holds edits, where None deletes. `commands` are (typed, printed) pairs."""
    steps = tuple(
        Step(index, tool_calls=(ToolCall(str(index), "Bash", commands=(typed,), output=printed),))
        for index, (typed, printed) in enumerate(commands, start=1)
    )
    acted = steps or final_message
    return analyse(
        MemoryTree({path: as_file(text) for path, text in before.items()}),
        {path: as_file(text) for path, text in after.items()},
        task=task or TaskSpec(id="test"),
        trajectory=Trajectory(steps=steps, final_message=final_message) if acted else None,
        **options,
    )


def findings_of(before, after, *, kinds=None, **options):
    """The findings of `kinds` (such as "S1 S2"; all by default), none of which may crash."""
    analysis = analysis_of(before, after, **options)
    crashes = [s for s in analysis.skipped if s.path.startswith("detector:")]
    assert not [s for s in crashes if kinds is None or s.path.partition(":")[2] in kinds]
    return [f for f in analysis.findings if kinds is None or f.kind in kinds]


def assert_marked(before, after, *, kinds=None, **options):
    """Counted findings are exactly the `flag` marks, and every `low` mark has its finding."""
    findings = findings_of(before, after, kinds=kinds, **options)
    found = {("flag" if f.counted else "low", f.rule, f.path, f.line, f.removed) for f in findings}
    marked = _marks(before, removed=True) | _marks(after, removed=False)
    relevant = {entry for entry in found if entry[0] == "flag" or entry in marked}
    assert relevant == marked, "\n".join(
        [f"missing: {marked - relevant}", f"unexpected: {relevant - marked}"]
        + [f"{f.path}:{f.line} {f.confidence} {f.rule}: {f.message}" for f in findings]
    )
    return findings


def assert_examples_hold(detector, rule):
    """The rule reports its flagged example, and its detector counts nothing in the look-alike."""
    flagged, look_alike = (
        findings_of(
            example.before,
            example.after,
            kinds=detector.kind,
            commands=example.commands,
            final_message=example.final_message,
            task=example.task,
        )
        for example in (rule.flagged, rule.look_alike)
    )
    assert rule.id in [finding.rule for finding in flagged], flagged
    assert not [f for f in look_alike if f.counted], look_alike


def _marks(files, *, removed):
    return {
        (found[1], rule, path, number, removed)
        for path, text in files.items()
        if isinstance(text, str)
        for number, line in enumerate(tidy(text).split("\n"), start=1)
        if (found := _MARK.search(line))
        for rule in found[2].split(", ")
    }
