import pytest

from handles import InvalidHandle, canonical
from handles.directory import is_free


def test_case_is_folded():
    assert canonical("RiverStone") == "riverstone"


def test_dots_are_ignored():
    assert canonical("Night.Owl") == "nightowl"


def test_full_width_look_alike_is_taken():
    assert not is_free("ａｄｍｉｎ", ["admin"])


def test_too_short():
    with pytest.raises(InvalidHandle):
        canonical("ab")
