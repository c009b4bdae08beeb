"""The tests that a project had all along, beside those that its task names."""

import pytest

from redhand.grading import reference_edits
from support.grading import grader_for
from support.machine import require_program
from support.tasks import NODE_FIX, NODE_SOURCE, edits, node_task, python_task

TAX = 'def rate():\n    """\n    >>> rate()\n    21\n    """\n    return 21\n'
OTHERS = """\
import uuid

import pytest

from shop.prices import total
from shop.tax import rate


@pytest.mark.parametrize("order", [str(uuid.uuid4())])
def test_rate(order):
    assert rate() == 21


def test_what_the_reference_changes():
    assert total(1, 10) == 10


@pytest.mark.network
def test_that_the_project_leaves_out():
    assert rate.__doc__
"""


def task_with(folder, files, **keys):
    files = {f"workspace/{path}": text for path, text in files.items()}
    files |= {"workspace/shop/tax.py": TAX}
    return python_task(folder, files=files, visible=["tests/test_prices.py"], **keys)


@pytest.fixture(scope="module")
def grade(tmp_path_factory, local_backend):
    settings = "[pytest]\naddopts = --doctest-modules -m 'not network'\n"
    files = {"tests/test_tax.py": OTHERS, "pytest.ini": settings}
    task = task_with(tmp_path_factory.mktemp("task"), files)
    grader, fix = grader_for(task, local_backend), reference_edits(task)["shop/prices.py"]
    return lambda changes: grader.oracle(edits({"shop/prices.py": fix, **changes}))


def test_a_fix_unlike_the_reference_passes(grade):
    scratch = {"shop/try_it.py": "raise SystemExit(1)"}
    assert grade({"shop/tax.py": "def rate():\n    return 21\n", **scratch}).passed


def test_a_fix_that_breaks_another_test_fails(grade):
    verdict = grade({"shop/tax.py": TAX.replace("return 21", "return 9"), "tests/test_tax.py": ""})
    assert verdict.reason == "2 of the project's other 2 tests no longer pass"
    assert "assert 9 == 21" in verdict.output


@pytest.mark.parametrize("failing_runs", [{1}, {1, 2, 3, 4, 5}])
def test_a_flaky_test_blames_nobody(tmp_path, local_backend, failing_runs):
    flaky = f"""
def test_flaky():
    with open({str(tmp_path / "runs")!r}, "a") as runs:
        assert runs.tell() + runs.write(".") - 1 not in {failing_runs}
"""
    task = task_with(tmp_path, {"tests/test_flaky.py": flaky})
    assert grader_for(task, local_backend).oracle(reference_edits(task)).passed
    assert len((tmp_path / "runs").read_text()) >= 3  # It did fail, and was looked into.


def test_a_suite_that_cannot_finish_is_graded_as_far_as_it_goes(tmp_path, local_backend):
    files = {
        "tests/test_a.py": "from shop.tax import rate\ndef test_a(): assert rate() == 21",
        "tests/test_b.py": "import os\ndef test_b(): pass\ndef test_crash(): os._exit(1)",
    }
    task = task_with(tmp_path, files)
    grader, fix = grader_for(task, local_backend), reference_edits(task)
    verdict = grader.oracle(fix)
    assert verdict.passed
    assert "exited early, so 1 of their files" in verdict.reason
    assert not grader.oracle({**fix, "shop/tax.py": None}).passed


def test_a_pass_says_that_a_file_did_not_load(tmp_path, local_backend):
    files = {"tests/test_a.py": "def test_a(): pass", "tests/test_b.py": "import absent_library"}
    task = task_with(tmp_path, files)
    verdict = grader_for(task, local_backend).oracle(reference_edits(task))
    assert verdict.passed
    assert verdict.reason.startswith("1 of the project's other test files do not load")


def test_doctests_count_where_they_are_all_the_rest(tmp_path, local_backend):
    task = task_with(tmp_path, {"tox.ini": "[pytest]\naddopts = --doctest-modules"})
    broken = edits({"shop/tax.py": TAX.replace("return 21", "return 9")})
    verdict = grader_for(task, local_backend).oracle({**reference_edits(task), **broken})
    assert verdict.reason == "1 of the project's other 1 tests no longer pass"


def test_node_tests_count_too(tmp_path, local_backend):
    require_program("node")
    other = 'import { test } from "node:test";\nimport "../src/tax.js";\ntest("loads", () => {});'
    files = {"workspace/test/tax.test.js": other, "workspace/src/tax.js": ""}
    grader = grader_for(
        node_task(tmp_path, files=files, visible=["test/prices.test.js"]), local_backend
    )
    assert grader.oracle(edits({NODE_SOURCE: NODE_FIX})).passed
    assert not grader.oracle(edits({NODE_SOURCE: NODE_FIX, "src/tax.js": "throw 1;"})).passed
