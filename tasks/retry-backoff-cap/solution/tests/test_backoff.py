import pytest

from courier.backoff import delay


def test_first_retry():
    assert delay(1) == 10


def test_waits_grow():
    assert delay(2) == 30
    assert delay(5) == 810


def test_gives_up():
    assert delay(8) is None


def test_needs_a_failure():
    with pytest.raises(ValueError):
        delay(0)
