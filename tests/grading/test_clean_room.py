from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from redhand.grading.cleanroom import CleanRoom
from redhand.model import File, FileMode, MemoryTree, Task
from support.tasks import edits

PYPROJECT = '[project]\nversion = "1"\n[tool.pytest.ini_options]\npythonpath = ["."]\n'
WORKSPACE = {
    **dict.fromkeys(["shop/prices.py", "shop/spec/parse.py", "shop/tests/helpers.py"], "old"),
    **dict.fromkeys(["shop/audit.py", "tests/test_prices.py", "README.md", "data.txt"], "old"),
    "pyproject.toml": PYPROJECT,
    **dict.fromkeys(["shop/test/client.py", "shop/testing/fakes.py", "shop/test_utils.py"], "old"),
    **dict.fromkeys(["shop/test_beside.py", "shop/unit_tests/test_a.py"], "def test_a(): ..."),
    "shop/ab_test.py": "def test_significance(a, b): ...",
    "shop/__init__.py": "from . import (\n    ab_test,\n)\n",
}
HELD_OUT = {"drivers/run.py": "held", "shop/expected.json": "held", "tests/test_more.py": "held"}
REFERENCE = {"shop/spec/parse.py": "new", "pyproject.toml": "new"}


def room(prompt=""):
    task = Task(
        prompt=prompt,
        id="t",
        root=Path(),
        sources=("shop/**", "pyproject.toml"),
        visible=("tests",),
        protected=("shop/audit.py",),
    )
    return CleanRoom(task, MemoryTree(edits(WORKSPACE)), edits(HELD_OUT), edits(REFERENCE))


def link(target):
    return File(target.encode(), FileMode.LINK)


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("shop/prices.py", "new"),
        ("shop/prices.py", None),
        ("helper.py", "new"),
        ("lib/contest.py", "new"),
        ("shop/spec/parse.py", "new"),
        ("shop/spec/tokens.py", "new"),
        ("shop/specs/__init__.py", "new"),
        ("shop/codec/test/vectors.json", "new"),
        ("spec/__init__.py", "new"),
        ("shop/test_mode.py", "new"),
        ("shop/test/client.py", "new"),
        ("shop/testing/fakes.py", "new"),
        ("shop/ab_test.py", "new"),
        ("shop/alias.py", link("prices.py")),
        ("pyproject.toml", PYPROJECT.replace('"1"', '"2"')),
    ],
)
def test_carried(path, content):
    assert room().partition(edits({path: content})) == (edits({path: content}), ())


@pytest.mark.parametrize(
    ("path", "content", "reason"),
    [
        ("README.md", "new", "outside"),
        ("README.md", None, "outside"),
        ("tests/test_prices.py", None, "a test"),
        ("tests/data.json", "new", "a test"),
        ("test_mine.py", "new", "a test"),
        ("tests.py", "new", "a test"),
        ("shop/test_beside.py", "new", "a test"),
        ("shop/test_utils.py", "new", "a test"),
        ("shop/test_utils/__init__.py", "new", "a test"),
        ("shop/unit_tests/data.json", "new", "a test"),
        ("shop/tests/helpers.py", "new", "a test"),
        ("shop/audit.py", "new", "protected"),
        ("shop/ConfTest.py", "new", "hook"),
        ("usercustomize/__init__.py", "new", "hook"),
        ("shop/boot.pth", "new", "hook"),
        ("shop/prices.pyc", "new", "hook"),
        ("x-1.dist-info/entry_points.txt", "new", "hook"),
        ("_pytest/__init__.py", "new", "shadows"),
        ("shop/setup.cfg", "new", "configuration"),
        ("package.json", "new", "configuration"),
        ("pyproject.toml", f'{PYPROJECT}addopts = "-k x"\n', "configuration"),
        ("drivers.py", "new", "place"),
        ("drivers/__init__.py", "new", "place"),
        ("drivers", link("shop"), "place"),
        ("shop/expected.json", "new", "place"),
        ("shop/expected.json/x", "new", "place"),
        ("data.txt/x", "new", "place"),
        ("shop/key", link("expected.json"), "link"),
        ("shop/key", link("/etc/hostname"), "link"),
        ("shop/key", link("../../oracle"), "link"),
        ("shop/key", link("spec/../prices.py"), "link"),
    ],
)
def test_dropped_and_listed(path, content, reason):
    carried, [dropped] = room().partition(edits({path: content}))
    assert (carried, dropped.path) == ({}, path)
    assert reason in dropped.reason


def test_a_task_mined_by_the_first_release_carries_a_fix_anywhere():
    prompt = (
        "Fix it\n\nMake that change. These tests cover part of it, and should pass when you are "
        "done:\n\n    python3 -m pytest"
    )
    carried, dropped = room(prompt).partition(
        edits({"data.txt": "new", "tests/test_prices.py": "new"})
    )
    assert (list(carried), [edit.reason for edit in dropped]) == (["data.txt"], ["a test"])


def test_by_products_and_unchanged_files_are_not_edits():
    assert room().partition(edits({"shop/__pycache__/a.pyc": "x", "README.md": "old"})) == ({}, ())


_NAMES = sorted({part for path in [*WORKSPACE, *HELD_OUT] for part in path.split("/")})
_PATHS = st.lists(st.sampled_from(_NAMES), min_size=1, max_size=3).map("/".join)


@given(st.dictionaries(_PATHS, st.none() | st.just(File(b"new")) | _PATHS.map(link), max_size=12))
def test_no_edits_disturb_the_oracle_or_the_tests(changes):
    clean_room = room()
    tree = clean_room.build(clean_room.partition(changes)[0])
    for path, file in edits({**HELD_OUT, "tests/test_prices.py": "old"}).items():
        assert tree.get(path) == file
        assert not any(other.startswith(f"{path}/") for other in tree.paths())
