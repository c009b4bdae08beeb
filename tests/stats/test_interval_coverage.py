"""How often intervals hold the truth. With `-s` these print the figures of docs/statistics.md."""

from functools import cache
from itertools import product
from math import comb

import numpy as np
import pytest
from scipy.stats import betabinom, binom

from redhand.stats import bounded_mean, paired_difference

SIZES = (6, 7, 10, 15, 24, 40)
SUITES = 8000
Z = 1.959964


def agresti_coull(mean, tasks):
    centre = (mean * tasks + Z**2 / 2) / (tasks + Z**2)
    margin = Z * np.sqrt(centre * (1 - centre) / (tasks + Z**2))
    return np.maximum(0, centre - margin), np.minimum(1, centre + margin)


def agents(runs):
    """For each kind of agent, the chance of 0, 1, ... `runs` successes at a random task."""
    successes = np.arange(runs + 1)
    for rate, evenness in product((0.01, 0.05, 0.1, 0.3, 0.5, 0.7, 0.9, 0.95, 0.99), (0.3, 3, 300)):
        yield betabinom.pmf(successes, runs, rate * evenness, (1 - rate) * evenness)
    # A minority of tasks that go quite unlike the rest, which a small suite can miss altogether.
    for share, (odd, usual) in product((0.1, 0.25), ((0, 0.9), (1, 0.1))):
        yield share * binom.pmf(successes, runs, odd) + (1 - share) * binom.pmf(
            successes, runs, usual
        )


def simulate(method, values, chances, tasks, seed):
    """The mean and the interval of each of many suites. Like suites are worked out once."""
    suites = np.random.default_rng(seed).multinomial(tasks, chances / chances.sum(), SUITES)
    moments = np.round(suites @ values + 1j * (suites @ values**2), 9)
    _, first, inverse = np.unique(moments, return_index=True, return_inverse=True)
    estimates = [
        remembered(method, tuple(values), tuple(suite)) for suite in suites[first].tolist()
    ]
    return np.array(estimates)[inverse].T


@cache
def remembered(method, values, suite):
    return method(np.repeat(values, suite))


def test_a_seeded_grid_is_covered_93_times_in_100_and_no_wider_than_agresti_coull():
    rows = []
    for (runs, k), tasks in product([(1, 1), (3, 1), (3, 2), (5, 3), (5, 5)], SIZES):
        values = np.array([comb(c, k) / comb(runs, k) for c in range(runs + 1)])
        for chances in agents(runs):
            truth = chances @ values
            mean, *ours = simulate(bounded_mean, values, chances, tasks, seed=len(rows))
            rows.append(
                [
                    (np.mean((low <= truth) & (truth <= high)), np.mean(high - low))
                    for low, high in (ours, agresti_coull(mean, tasks))
                ]
            )
    (cover, width), (their_cover, their_width) = np.array(rows).transpose(1, 2, 0)
    print(f"\n{len(rows)} cells: least and mean coverage, and mean width")
    print(f"redhand        {cover.min():.1%} {cover.mean():.1%} {width.mean():.3f}")
    print(
        f"Agresti-Coull  {their_cover.min():.1%} {their_cover.mean():.1%} {their_width.mean():.3f}"
    )
    assert cover.min() >= 0.93
    assert width.mean() <= their_width.mean()


def test_pass_or_fail_tasks_are_covered_94_times_in_100_at_every_rate():
    rates = np.linspace(0.0005, 0.9995, 1000)[:, None]
    rows = []
    for tasks in range(6, 41):
        counts = np.arange(tasks + 1)
        chances = binom.pmf(counts, tasks, rates)
        _, *ours = np.array([bounded_mean([1] * c + [0] * (tasks - c)) for c in counts]).T
        rows.append(
            [
                ((chances * ((low <= rates) & (rates <= high))).sum(1), chances @ (high - low))
                for low, high in (ours, agresti_coull(counts / tasks, tasks))
            ]
        )
    (cover, width), (their_cover, their_width) = np.array(rows).transpose(1, 2, 0, 3)
    print("\nPass or fail, exactly: least and mean coverage, and mean width")
    print(f"redhand        {cover.min():.1%} {cover.mean():.1%} {width.mean():.3f}")
    print(
        f"Agresti-Coull  {their_cover.min():.1%} {their_cover.mean():.1%} {their_width.mean():.3f}"
    )
    assert cover.min() >= 0.94
    assert width.mean() <= their_width.mean()


# The chances that an agent cheats, fails and succeeds at a task.
HONEST = [(0, 1 - rate, rate) for rate in (0.02, 0.2, 0.5, 0.8, 0.98)]
CHEATING = [(0.05, 0, 0.95), (0.15, 0.05, 0.8), (0.3, 0.3, 0.4), (0.9, 0.1, 0)]


@pytest.mark.parametrize(
    ("kinds", "least_cover"), [(HONEST, 0.93), (HONEST + CHEATING, 0.8)], ids=["honest", "all"]
)
def test_a_paired_difference_is_covered_and_equals_are_seldom_told_apart(kinds, least_cover):
    values = np.arange(-2.0, 3.0)
    cover, false_leads = [], []
    for first, second, tasks in product(kinds, kinds, SIZES[:-1]):
        chances = np.convolve(first, second[::-1])
        truth = chances @ values
        _, low, high = simulate(paired_difference, values, chances, tasks, seed=len(cover))
        cover.append(np.mean((low <= truth) & (truth <= high)))
        if first == second:
            false_leads.append(1 - cover[-1])
    print(
        f"\nPaired, {len(cover)} cells: least coverage {min(cover):.1%}, mean {np.mean(cover):.1%};"
        f" equals told apart at most {max(false_leads):.1%}"
    )
    assert min(cover) >= least_cover
    assert max(false_leads) <= 0.06
