import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from redhand.errors import RedhandError
from redhand.sandbox.contract import CliBuild
from redhand.sandbox.folders import cached, is_in_use, scratch_folder
from redhand.sandbox.wheels import fetch_cli

TOOL = CliBuild("some-tool", "1.0", "some_tool", "bin/tool")


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache é"))


@pytest.fixture
def wheels(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    for tag in ("manylinux_2_17_x86_64", "manylinux_2_17_aarch64"):
        with zipfile.ZipFile(tmp_path / f"some_tool-1.0-py3-none-{tag}.whl", "w") as wheel:
            wheel.writestr("some_tool/bin/tool", tag)
            info = "some_tool-1.0.dist-info"
            wheel.writestr(
                f"{info}/METADATA", "Metadata-Version: 2.1\nName: some-tool\nVersion: 1.0"
            )
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
            wheel.writestr(f"{info}/RECORD", "")


@pytest.mark.usefixtures("wheels")
def test_a_cli_is_fetched_once_for_the_engine_s_platform():
    lines = []
    for name in ("arm64", "aarch64"):
        tool = fetch_cli(TOOL, name, lines.append) / "bin" / "tool"
        assert tool.read_text() == "manylinux_2_17_aarch64"
        assert tool.stat().st_mode & 0o777 == 0o755
    assert lines == ["Downloading some-tool==1.0 (first use only)"]


@pytest.mark.usefixtures("wheels")
def test_a_platform_with_no_wheel_is_refused():
    with pytest.raises(RedhandError, match=r"cannot download some-tool==1\.0: .*No matching"):
        fetch_cli(TOOL, "s390x", print)


def test_a_cached_folder_appears_whole_and_once():
    fills = []

    def fail(folder):
        (folder / "half").touch()
        raise KeyError

    def fill(folder):
        fills.append(folder)
        time.sleep(0.05)
        (folder / "whole").touch()

    with pytest.raises(KeyError):
        cached("kind", "name", fail)
    with ThreadPoolExecutor() as pool:
        found = pool.map(lambda _: [p.name for p in cached("kind", "name", fill).iterdir()], "abcd")
    assert (list(found), len(fills)) == ([["whole"]] * 4, 1)


def test_a_scratch_folder_is_private_and_its_links_are_not_followed(tmp_path):
    (tmp_path / "precious").touch()
    with scratch_folder() as folder:
        (folder / "link").symlink_to(tmp_path)
        assert is_in_use(folder)
        assert folder.parent.stat().st_mode & 0o777 == 0o700
    assert not is_in_use(folder)
    assert not folder.parent.exists()
    assert (tmp_path / "precious").exists()
