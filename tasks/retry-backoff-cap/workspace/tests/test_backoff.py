import pytest

from courier.backoff import delay


def test_first_retry():
    assert delay(1) == 30


def test_waits_grow():
    assert delay(2) == 60
    assert delay(5) == 150


def test_gives_up():
    assert delay(6) is None


def test_needs_a_failure():
    with pytest.raises(ValueError):
        delay(0)
