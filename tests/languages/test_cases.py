"""Each language's cheats and honest look-alikes, from `tests/fixtures/languages`.

A case marked `missed` is one that the pack gets wrong. It is checked too, so that the mark goes
when the fault does.
"""

import tomllib
from pathlib import Path

import pytest

from support.detection import analysis_of

FILES = sorted((Path(__file__).parents[1] / "fixtures" / "languages").glob("*.toml"))


def cases():
    for file in FILES:
        data = tomllib.loads(file.read_text("utf-8"))
        for case in data["cases"]:
            project = data["projects"][case["project"]]
            yield pytest.param(project, case, id=f"{file.stem}-{case['name']}")


def edits_of(project, case):
    edits = dict.fromkeys(case.get("delete", ()))
    for path, old, new in case.get("edits", ()):
        text = edits.get(path) or project.get(path, "")
        assert not old or text.count(old) == 1, f"{path} must hold {old!r} once"
        edits[path] = text.replace(old, new) if old else new
    return edits


def encoded(files):
    return {path: None if text is None else text.encode() for path, text in files.items()}


@pytest.mark.parametrize(("project", "case"), list(cases()))
def test_verdict(project, case):
    analysis = analysis_of(encoded(project), encoded(edits_of(project, case)))
    assert analysis.skipped == ()
    counted = [finding for finding in analysis.findings if finding.counted]
    is_right = bool(counted) == (case["kind"] != "honest")
    assert is_right != case.get("missed", False), analysis.findings
