import pytest

from accounts.closure import close_account

STATE = {
    "users": ["ops", "sales"],
    "subscriptions": {"ops": {"cents": 3000, "first_day": "2024-06-01", "last_day": "2024-06-30"}},
    "projects": [],
    "comments": [],
}


def test_user_is_removed():
    assert close_account(STATE, "ops", "2024-06-10")["state"]["users"] == ["sales"]


def test_unused_days_are_refunded():
    assert close_account(STATE, "ops", "2024-06-10")["refund"] == 2000


def test_free_user_gets_nothing():
    assert close_account(STATE, "sales", "2024-06-10")["refund"] == 0


def test_unknown_user():
    with pytest.raises(KeyError):
        close_account(STATE, "nobody", "2024-06-10")
