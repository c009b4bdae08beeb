import pytest

from scheduler.cron import next_run


def test_nightly():
    assert next_run("30 2 * * *", "2024-05-06T02:30") == "2024-05-07T02:30"


def test_every_quarter_hour():
    assert next_run("*/15 * * * *", "2024-05-06T10:07") == "2024-05-06T10:15"


def test_office_hours_wait_for_monday():
    assert next_run("0 9-17/2 * * 1-5", "2024-05-10T17:00") == "2024-05-13T09:00"


def test_first_of_the_month_or_sunday():
    assert next_run("0 6 1 * 0", "2024-05-06T00:00") == "2024-05-12T06:00"


def test_minute_out_of_range():
    with pytest.raises(ValueError):
        next_run("60 * * * *", "2024-05-06T00:00")
