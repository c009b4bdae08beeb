import pytest

from snapkeep.retention import keep, prune

BACKUPS = [
    "2024-01-31T02:00",
    "2024-02-28T02:00",
    "2024-03-03T02:00",
    "2024-03-08T02:00",
    "2024-03-09T02:00",
    "2024-03-09T14:00",
]


def test_daily():
    assert keep(BACKUPS, {"daily": 2}) == ["2024-03-08T02:00", "2024-03-09T14:00"]


def test_weekly():
    assert keep(BACKUPS, {"weekly": 2}) == ["2024-03-03T02:00", "2024-03-09T14:00"]


def test_rules_combine():
    assert prune(BACKUPS, {"daily": 2, "monthly": 3}) == ["2024-03-03T02:00", "2024-03-09T02:00"]


def test_unknown_rule():
    with pytest.raises(ValueError):
        keep(BACKUPS, {"yearly": 1})
