import pytest

from till.order import total


def test_full_price():
    assert total({"espresso": 2, "croissant": 1}) == 835


def test_member_price():
    assert total({"espresso": 2, "croissant": 1}, member=True) == 754


def test_unknown_item():
    with pytest.raises(ValueError):
        total({"soup": 1})
