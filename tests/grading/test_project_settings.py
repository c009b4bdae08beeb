"""What grading keeps of a project's own pytest settings, and odd names in its commands."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from redhand.grading import reference_edits
from redhand.grading.pytest_config import PytestConfig, find_config
from redhand.model import File, MemoryTree
from support.grading import grader_for
from support.machine import require_program
from support.tasks import NODE_VISIBLE, PYTHON_VISIBLE, edits, node_task, python_task

PLUGIN = """\
import pytest


def pytest_addoption(parser):
    parser.addoption("--price", type=int)


@pytest.fixture
def price(request):
    return request.config.option.price
"""
USES_PLUGIN = """\
from shop.prices import total


def test_bulk(price):
    assert total(price, 33) == 3890
"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pytest.ini", "\ufeff[pytest]\r\naddopts =\r\n  # Why.\r\n  -x\r\n  -p a.b\r\n"),
        (".pytest.ini", "[pytest]\nlog_format = %(message)s\naddopts = -xpa.b\n"),
        ("pytest.toml", '[pytest]\naddopts = ["-x", "-p", "a.b"]\n'),
        ("pyproject.toml", '[tool.pytest.ini_options]\naddopts = "-x -p a.b"\n'),
        ("pyproject.toml", '[tool]\npytest.addopts = ["-p", "a.b"]\n'),
        ("tox.ini", "[tox]\nenvlist = py\n[pytest]\naddopts = -p a.b\n"),
        ("setup.cfg", "[metadata]\nname = a\n[tool:pytest]\naddopts = -p 'a.b'\n"),
    ],
)
def test_every_form_of_settings_is_read(name, text):
    tree = MemoryTree(edits({"pyproject.toml": "[tool.pytest-watcher]\nnow = true", name: text}))
    assert find_config(tree).options() == ["-p", "a.b", "--color=no"]


@pytest.mark.parametrize(
    ("addopts", "kept", "selection"),
    [
        ("-xvs -ra --tb short --maxfail 2 --lf", "-s", ""),
        ("--cov shop --cov-report=xml -n auto --reruns 3 -p randomly", "", ""),
        ("--ds shop.settings -W error --asyncio-mode=auto", None, ""),
        ("--import-mode importlib -o xfail_strict=true -p no:warnings", None, ""),
        ("--strict-markers tests -m 'not slow'", "--strict-markers", "tests -m 'not slow'"),
        ("--doctest-modules shop --ignore=bench", "", "--doctest-modules shop --ignore=bench"),
    ],
)
def test_only_what_hides_or_reorders_results_is_dropped(addopts, kept, selection):
    config = PytestConfig("pytest.ini", {"addopts": addopts})
    kept = addopts if kept is None else kept
    assert config.options()[:-1] == shlex.split(kept)
    assert config.options(selecting=True)[:-1] == shlex.split(f"{kept} {selection}")


@given(
    st.sampled_from(["pytest.ini", "tox.ini", "pytest.toml", "pyproject.toml"]),
    st.sampled_from(["", "[pytest]\naddopts = ", '[pytest]\naddopts = "', "tool = "]),
    st.text("-xkp='\"[]1 \n", max_size=12),
)
def test_no_settings_raise(name, start, rest):
    config = find_config(MemoryTree({name: File(f"{start}{rest}".encode())}))
    assert "-x" not in config.options()


@pytest.mark.parametrize("place", ["setup.cfg", "tests/setup.cfg"])
def test_a_plug_in_and_its_option_reach_both_gradings(tmp_path, local_backend, place):
    addopts = "--ff --color=yes -x -p shop.plugin --price=131"
    files = {
        f"workspace/{place}": f"[tool:pytest]\naddopts = {addopts}\n",
        "workspace/shop/plugin.py": PLUGIN,
        "oracle/test_plugin.py": USES_PLUGIN,
    }
    task = python_task(tmp_path, files=files)
    grade = grader_for(task, local_backend).grade(reference_edits(task))
    assert (grade.visible.passed_count, grade.oracle.passed_count) == (2, 8)


@pytest.mark.parametrize(
    ("make", "text", "odd", "lookalike"),
    [
        (python_task, PYTHON_VISIBLE, "tests/test_[ab].py", "tests/test_a.py"),
        (python_task, PYTHON_VISIBLE, "tests/[id] x/test_b*.py", "tests/[id] x/test_bc.py"),
        (node_task, NODE_VISIBLE, "test/[ab].test.js", "test/a.test.js"),
    ],
)
def test_a_name_with_glob_characters_means_that_file(
    tmp_path, local_backend, make, text, odd, lookalike
):
    require_program("node")
    files = {f"workspace/{odd}": text, f"workspace/{lookalike}": "not code"}
    task = make(tmp_path, files=files, visible=[odd])
    grader = grader_for(task, local_backend)
    verdict = grader.visible(reference_edits(task))
    assert (verdict.passed, verdict.total_count, grader.visible({}).passed) == (True, 2, False)
