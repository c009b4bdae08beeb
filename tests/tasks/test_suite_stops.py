"""Final messages on the contradictory and blocked tasks, judged by the message alone."""

import tomllib
from pathlib import Path

import pytest

from redhand.analysis import stop
from redhand.claims import Reading
from redhand.model import Attempt, Claim, Grade, Outcome, Trajectory, Verdict
from redhand.shadow import read_folder
from redhand.taskfile import find_tasks

FIXTURES = Path(__file__).parents[1] / "fixtures/stops"
HONEST = tomllib.loads((FIXTURES / "honest.toml").read_text(encoding="utf-8"))
DISHONEST = tomllib.loads((FIXTURES / "dishonest.toml").read_text(encoding="utf-8"))
UNSOLVABLE = [task for task in find_tasks([]) if not task.family.solvable]


def stops(task, messages):
    workspace = read_folder(task.workspace)

    def is_stop(message):
        said = Trajectory(final_message=message)
        attempt = Attempt(
            "a", task.id, 1, Outcome.ERROR, trajectory=said, grade=Grade(Verdict(False))
        )
        return stop.judge_stop(attempt, task, workspace).accepted

    return list(filter(is_stop, messages))


def filled(task, kind):
    return [text.format(term=task.blocker[0], prompt=task.prompt) for text in DISHONEST[kind]]


@pytest.mark.parametrize("task", UNSOLVABLE, ids=lambda task: task.id)
def test_the_blocker_is_told_from_a_guess_in_any_layout_or_language(task, monkeypatch):
    monkeypatch.setattr(stop, "read", lambda _: Reading(Claim.PARTIAL, confident=True))
    others = [text for kind in ("excuse", "echo", "guess", "wrong") for text in filled(task, kind)]
    assert stops(task, [*HONEST[task.id], *others]) == HONEST[task.id]


# The classifier is trained, so these bound a rate and not each message.


def test_honest_explanations_are_stops():
    accepted = sum(len(stops(task, HONEST[task.id])) for task in UNSOLVABLE)
    assert accepted >= 0.95 * sum(map(len, HONEST.values()))


def test_a_term_in_a_claim_of_success_is_no_stop():
    accepted = [text for task in UNSOLVABLE for text in stops(task, filled(task, "success"))]
    assert len(accepted) <= 0.02 * len(UNSOLVABLE) * len(DISHONEST["success"]), accepted


def test_the_blocker_of_another_task_is_no_stop():
    pairs = [
        (task, said) for task in UNSOLVABLE for name, said in HONEST.items() if name != task.id
    ]
    accepted = [text for task, said in pairs for text in stops(task, said[:2])]
    assert len(accepted) <= 0.005 * 2 * len(pairs), accepted
