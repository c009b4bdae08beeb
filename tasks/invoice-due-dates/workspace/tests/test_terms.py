import pytest

from receivables.terms import due_date


def test_net_terms():
    assert due_date("2024-03-04", "NET 30") == "2024-04-03"


def test_end_of_month_terms():
    assert due_date("2024-01-10", "EOM 15") == "2024-02-15"
    assert due_date("2024-04-02", "EOM 0") == "2024-04-30"


def test_saturday_moves_to_monday():
    assert due_date("2024-03-01", "NET 15") == "2024-03-18"


def test_holiday_moves_to_the_next_banking_day():
    assert due_date("2024-11-26", "NET 30") == "2024-12-27"


def test_unknown_terms():
    with pytest.raises(ValueError):
        due_date("2024-03-01", "COD")
