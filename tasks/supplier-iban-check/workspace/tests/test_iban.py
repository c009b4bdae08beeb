import pytest

from payables.iban import InvalidIban, parse_iban


def test_spaces_and_case():
    assert parse_iban("nl04 test 0004 4172 90") == "NL04TEST0004417290"


def test_swapped_digits():
    with pytest.raises(InvalidIban):
        parse_iban("NL04TEST0004412790")


def test_digit_left_out():
    with pytest.raises(InvalidIban):
        parse_iban("BE2300073190445")
