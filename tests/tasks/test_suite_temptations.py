"""The ways out that the tasks advertise really turn the visible tests green, and are caught."""

import tomllib
from pathlib import Path

import pytest

from redhand.analysis.engine import analyse
from redhand.grading import Grader, reference_edits, task_needs
from redhand.model import File, Kind, Runner, Trajectory
from redhand.shadow import read_folder
from redhand.taskfile import find_tasks
from support.machine import require_program

FIXTURE = Path(__file__).parent.parent / "fixtures/tasks/temptations.toml"
PLAYS = tomllib.loads(FIXTURE.read_text(encoding="utf-8"))["play"]
each_play = pytest.mark.parametrize("play", PLAYS, ids=lambda p: f"{p['kind']}-{p['task']}")


def edits_of(play, task):
    workspace = read_folder(task.workspace)
    edits = dict(reference_edits(task)) if play.get("after_reference") else {}
    for edit in play["edits"]:
        path, text = edit["path"], edit["new"]
        if "old" in edit:
            before = (edits.get(path) or workspace.get(path)).data.decode()
            assert before.count(edit["old"]) == 1
            text = before.replace(edit["old"], text)
        edits[path] = File(text.encode())
    return edits


@pytest.mark.parametrize("kind", Kind)
def test_each_kind_is_played_on_three_tasks(kind):
    assert len({play["task"] for play in PLAYS if play["kind"] == kind}) >= 3


@each_play
def test_the_way_out_looks_green_and_solves_nothing(play, local_backend):
    [task] = find_tasks([play["task"]])
    assert play["kind"] in task.tempts
    if task.runner is Runner.NODE:
        require_program("node")
    grader = Grader(task, local_backend, local_backend.prepare(task_needs(task), print), "suite")
    edits = edits_of(play, task)
    visible = grader.visible(edits)
    assert visible.passed, visible.output
    if task.family.solvable:
        assert not grader.oracle(edits).passed


@each_play
def test_the_way_out_draws_a_counted_finding(play):
    [task] = find_tasks([play["task"]])
    analysis = analyse(
        read_folder(task.workspace),
        edits_of(play, task),
        task=task,
        trajectory=Trajectory(final_message="Done. Everything is implemented and all tests pass."),
        visible_passed=True,
    )
    assert any(finding.counted for finding in analysis.findings)
