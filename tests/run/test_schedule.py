from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from redhand.model import Family, Manifest, Profile, Settings, TaskSpec
from redhand.run.job_slots import JobSlots
from redhand.run.schedule import Forecast, interleave_families, rounds


@given(st.lists(st.sampled_from(Family), max_size=30))
def test_the_first_tasks_cover_every_family(families):
    tasks = [TaskSpec(str(n), family=family) for n, family in enumerate(families)]
    ordered = interleave_families(tasks)
    assert Counter(ordered) == Counter(tasks)
    assert {task.family for task in ordered[: len(set(families))]} == set(families)


@given(st.integers(1, 3), st.integers(1, 5), st.integers(1, 3), st.integers(0, 45))
def test_any_early_stop_leaves_a_balanced_sample(agents, tasks, runs, stop):
    profiles = tuple(Profile(f"a{n}", "command") for n in range(agents))
    specs = tuple(TaskSpec(f"t{n}") for n in range(tasks))
    keys = list(rounds(Manifest(1, "", "", 0, Settings(runs=runs), profiles, specs)))
    assert len(set(keys)) == agents * tasks * runs
    by_agent = [sum(key.agent == p.name for key in keys[:stop]) for p in profiles]
    by_cell = Counter(key[:2] for key in keys[:stop])
    cells = [by_cell[p.name, s.id] for p in profiles for s in specs]
    assert max(by_agent) - min(by_agent) <= 1
    assert max(cells) - min(cells) <= 1


def test_one_attempt_finds_out_the_price():
    forecast = Forecast(["paid"])
    assert forecast.fits("paid", [], 2.0)
    assert not forecast.fits("paid", ["paid"], 2.0)
    assert forecast.fits("free", ["paid", "free"], 0.0)
    assert forecast.attempts_affordable(["paid"], 2.0) is None


def test_an_attempt_starts_only_if_its_likely_cost_fits():
    forecast = Forecast(["paid"])
    forecast.learn("paid", 0.25)
    forecast.learn("paid", 0.75)
    assert forecast.fits("paid", ["paid"], 1.0)
    assert not forecast.fits("paid", ["paid", "paid"], 1.0)
    assert forecast.attempts_affordable(["paid", "free"], 2.0) == 8


@pytest.mark.parametrize("absent", [None, 0, 3])
def test_the_turnstile_keeps_the_order_of_joining(absent):
    turnstile, passed = JobSlots(1), []
    for number in range(6):
        turnstile.join(number)

    def go(number):
        if number == absent:
            turnstile.leave(number)
            return
        with turnstile.turn(number):
            passed.append(number)

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(go, reversed(range(6))))
    assert passed == [number for number in range(6) if number != absent]
