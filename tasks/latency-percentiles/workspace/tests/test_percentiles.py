import pytest

from slareport.credits import credit_percent
from slareport.percentiles import percentile

APRIL = [120, 135, 140, 180, 210, 240, 260, 310, 460, 880]


def test_median_is_a_measured_time():
    assert percentile([100, 200, 300, 400], 50) == 200


def test_timeouts_count():
    assert percentile([100, None], 100) == 30_000


def test_quiet_month():
    assert credit_percent([]) == 0


def test_slow_month_earns_a_credit():
    assert credit_percent([200] * 18 + [900, 950]) == 10


def test_matches_the_dashboard():
    assert percentile(APRIL, 95) == pytest.approx(691, abs=1)
