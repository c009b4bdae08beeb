import pytest

from postage.quote import price


def test_small_dense_parcel():
    assert price(800, [15, 10, 5]) == 450


def test_pillow():
    assert price(600, [60, 40, 20]) == 980


def test_boxed_kettle():
    assert price(1400, [40, 25, 25]) == 980


def test_lampshade():
    assert price(900, [50, 50, 40]) == 1640


def test_too_heavy():
    with pytest.raises(ValueError):
        price(30_001, [30, 30, 30])
