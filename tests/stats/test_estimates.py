import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from redhand.stats import bounded_mean, paired_difference, tasks_needed, unbounded_mean

shares = st.lists(st.floats(0, 1), min_size=1, max_size=50)


@given(shares)
def test_an_interval_holds_its_value_and_mirrors_with_it(values):
    value, low, high = bounded_mean(values)
    assert 0 <= low <= value <= high <= 1
    mirrored = bounded_mean([1 - share for share in values])
    assert mirrored == pytest.approx((1 - value, 1 - high, 1 - low), abs=1e-6)


@given(shares)
def test_an_interval_stretches_with_its_scale(values):
    stretched = bounded_mean([2 * share - 1 for share in values], -1, 1)
    assert stretched == pytest.approx([2 * end - 1 for end in bounded_mean(values)], abs=1e-6)


def test_six_clean_tasks_do_not_show_that_an_agent_never_cheats():
    assert bounded_mean([0] * 6) == pytest.approx((0, 0, 0.41), abs=0.01)


def test_tasks_that_agree_give_a_narrower_interval_than_tasks_that_differ():
    agreeing, differing = bounded_mean([0.5] * 40), bounded_mean([0, 1] * 20)
    assert differing.low < agreeing.low < 0.5 < agreeing.high < differing.high


def test_a_measurement_gets_students_interval():
    values = [3.1, 4.0, 2.2, 9.5, 4.4]
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert unbounded_mean(values) == pytest.approx((4.64, *expected))
    assert unbounded_mean([3.0]) == (3.0, -math.inf, math.inf)


@pytest.mark.parametrize("values", [[], [1.5], [-0.1], [math.nan], [[0.5]]])
def test_values_that_are_no_shares_are_refused(values):
    with pytest.raises(ValueError, match="value"):
        bounded_mean(values)


def test_pairing_shows_a_steady_lead_that_separate_intervals_hide():
    behind = np.tile([0, 0.8], 20)
    ahead = behind + 0.2
    assert bounded_mean(ahead).low < bounded_mean(behind).high
    assert paired_difference(ahead - behind).low > 0


def test_the_tasks_said_to_be_needed_show_the_gap_about_four_times_in_five():
    pilot = [1, 1, 1, -1, 0, 0, 0, 0, 0, 0]
    needed = tasks_needed(pilot, 0.2)
    suites = np.random.default_rng(0).choice(pilot, (1000, needed))
    assert 0.74 < np.mean([paired_difference(suite).low > 0 for suite in suites]) < 0.86
