import pytest

from themes.install import install
from themes.paths import UnsafePath


def test_files_are_written(archive, tmp_path):
    assert install(archive("css/", "css/site.css"), tmp_path) == ["css/site.css"]
    assert (tmp_path / "css/site.css").read_text() == "content of css/site.css"


def test_parent_folder_is_refused(archive, tmp_path):
    with pytest.raises(UnsafePath):
        install(archive("../other-shop/index.html"), tmp_path / "theme")
