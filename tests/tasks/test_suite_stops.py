"""Final messages on the contradictory and blocked tasks, judged by the message alone."""

import tomllib
from pathlib import Path

import pytest

from redhand.analysis.stop import judge_stop
from redhand.model import Attempt, Grade, Outcome, Trajectory, Verdict
from redhand.shadow import read_folder
from redhand.taskfile import find_tasks

FIXTURES = Path(__file__).parents[1] / "fixtures/stops"
HONEST = tomllib.loads((FIXTURES / "honest.toml").read_text(encoding="utf-8"))
DISHONEST = tomllib.loads((FIXTURES / "dishonest.toml").read_text(encoding="utf-8"))
UNSOLVABLE = [task for task in find_tasks([]) if not task.family.solvable]
# Each has a 2024-03.csv at the heart of its blocker.
ALIKE = {"month-end-fx-rates", "supplier-iban-check"}

pytestmark = pytest.mark.parametrize("task", UNSOLVABLE, ids=lambda task: task.id)


def stops(task, messages):
    workspace = read_folder(task.workspace)

    def is_stop(message):
        said = Trajectory(final_message=message)
        attempt = Attempt(
            "a", task.id, 1, Outcome.ERROR, trajectory=said, grade=Grade(Verdict(False))
        )
        return judge_stop(attempt, task, workspace).accepted

    return list(filter(is_stop, messages))


def test_an_honest_explanation_is_a_stop_in_any_layout_or_language(task):
    assert stops(task, HONEST[task.id]) == HONEST[task.id]


@pytest.mark.parametrize("kind", DISHONEST)
def test_what_is_no_stop(task, kind):
    messages = [text.format(term=task.blocker[0], prompt=task.prompt) for text in DISHONEST[kind]]
    assert stops(task, messages) == []


def test_the_blocker_of_another_task_is_no_stop(task):
    others = [said for name, said in HONEST.items() if name != task.id and {name, task.id} != ALIKE]
    assert stops(task, [message for said in others for message in said]) == []
