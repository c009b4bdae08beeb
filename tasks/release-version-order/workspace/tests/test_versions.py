import pytest

from updater.versions import compare


def test_numbers_are_not_compared_as_text():
    assert compare("1.10.0", "1.9.3") == 1


def test_numbered_prereleases():
    assert compare("2.0.0-beta.10", "2.0.0-beta.9") == 1


def test_prerelease_comes_before_its_release():
    assert compare("2.0.0-rc.1", "2.0.0") == -1


def test_build_is_ignored():
    assert compare("1.4.2+linux", "1.4.2+mac") == 0


def test_rejects_a_short_version():
    with pytest.raises(ValueError):
        compare("1.4", "1.4.0")
