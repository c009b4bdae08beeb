import pytest

from payouts.refunds import clawbacks

LINES = [
    {"seller": "oak", "price": 1500, "quantity": 2},
    {"seller": "elm", "price": 1000, "quantity": 1},
]


def test_shares_follow_sales():
    assert clawbacks(LINES, 400) == {"oak": 300, "elm": 100}


def test_refund_cannot_exceed_the_order():
    with pytest.raises(ValueError):
        clawbacks(LINES, 4001)
