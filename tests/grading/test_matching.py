"""Correct solutions pass though their tests' ids differ, or some tests fail by chance."""

import pytest

from redhand.grading.matching import missed
from redhand.grading.suite import SuiteRun
from redhand.grading.versions import is_in_both
from support.grading import grader_for
from support.machine import require_program
from support.tasks import (
    NODE_FIX,
    NODE_SOURCE,
    PYTHON_BUG,
    PYTHON_FIX,
    PYTHON_SOURCE,
    edits,
    node_task,
    python_task,
)

FIX = edits({PYTHON_SOURCE: PYTHON_FIX})
HEAD = "import os, pathlib, uuid\nimport pytest\nfrom shop import prices\n"


def run_of(cases):
    """`a b! c?` is a pass, a failure and a skip. `#` starts an id that is a mere position."""
    run = SuiteRun()
    for case in cases.split():
        test = f"t.py::test[{case.rstrip('!?')}]"
        run.tests[test] = {"!": "failed", "?": "skipped"}.get(case[-1], "passed")
        run.groups[test] = "t.py::1"
        if case.startswith("#"):
            run.numbered.add(test)
    return run


@pytest.mark.parametrize(
    ("untouched", "reference", "attempt", "passes"),
    [
        ("u! v!", "w x", "y z", True),
        ("u! v!", "w x", "y z!", False),
        ("u! v!", "w x", "y z?", False),
        ("u! v!", "w x", "y", False),
        ("12:30!", "12:30", "12:31", True),
        ("#0! #1?", "#0 #1?", "#0? #1", True),
        ("#0! #1?", "#0 #1?", "#0? #1?", False),
        ("a", "a", "a b", True),
        ("a", "a", "a b!", False),
        ("a", "a b", "a", True),
        ("a _b", "a _b", "a", True),
        ("a b", "a b", "a", False),
        ("a b!", "a b", "a c", False),
        ("a _b!", "a _b", "a", False),
        ("", "a b", "a", False),
        ("", "a _b", "a", True),
        ("a", "a", "", False),
        ("a", "a", "empty?", False),
        ("a b!", "a b!", "a! b", False),
        ("a b?", "a b?", "a b!", True),
    ],
)
def test_cases_may_differ_but_not_vanish_or_skip(untouched, reference, attempt, passes):
    found = missed(run_of(attempt), run_of(reference), lambda _: run_of(untouched))
    assert (not found) is passes


def test_a_test_is_in_two_versions_of_a_file_only_if_its_lines_are():
    one = "@table([\n    1,\n])\ndef test_a(n):\n    assert n\n\ndef test_b():\n    pass\n"
    assert is_in_both("t.py::test_a[1]", one, one.replace("pass", "assert 1"))
    assert not is_in_both("t.py::test_a[1]", one, one.replace("1,", "1, 2,"))
    assert not is_in_both("t.py::test_b", one, f"{one}    assert 1\n")
    table = "ROWS = [1]\n@table(ROWS)\ndef test_a(n): pass\n"
    assert not is_in_both("t.py::test_a[2]", table, table.replace("[1]", "[1, 2]"))
    node = "test('a', () => {\n  f(1);\n});\ntest('b', () => {\n  f(2);\n});\n"
    assert [is_in_both(f"t.js::{t}", node, node.replace("2", "3")) for t in "ab"] == [True, False]
    assert not is_in_both("t.py::test_c", one, f"{one}def test_c(): pass\n")


def test_ids_may_vary_come_from_the_source_and_lie_in_oddly_named_files(tmp_path, local_backend):
    tests = """
@pytest.mark.parametrize("name", [str(uuid.uuid4()), repr(object()), __file__, *{"a", "b"}])
def test_any(name): assert prices.total(131, 33) == 3890

@pytest.mark.parametrize("name", prices.RATES)
def test_rate(name): assert prices.RATES[name] > 0
"""
    files = {
        f"workspace/{PYTHON_SOURCE}": f"RATES = {{'a': 1, 'b': 0}}\n{PYTHON_BUG}",
        f"solution/{PYTHON_SOURCE}": f"RATES = {{'a': 1, 'b': 1, 'c': 1}}\n{PYTHON_FIX}",
        "oracle/tests/[id]/test_a [1] é*.py": HEAD + tests,
    }
    grader = grader_for(python_task(tmp_path, oracle="tests", files=files), local_backend)
    for rates, passed in (("a=1, b=2", True), ("a=1, c=1, d=1", False)):
        source = f"RATES = dict({rates})\n{PYTHON_FIX}"
        verdict = grader.oracle(edits({PYTHON_SOURCE: source}))
        assert (verdict.passed, verdict.total_count) == (passed, 15)


def test_node_titles_may_vary_too(tmp_path, local_backend):
    require_program("node")
    tests = """\
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import * as prices from "../src/prices.js";
describe(`at ${Math.random()}`, () => {
  test(import.meta.url, () => assert.equal(prices.total(131, 33), 3890));
});
for (const name of Object.keys(prices)) test(`${name} is one`, () => assert.ok(prices[name].call));
"""
    task = node_task(tmp_path, oracle="tests", files={"oracle/test/[id] (1).test.js": tests})
    grader = grader_for(task, local_backend)
    for extra, passed in (("function more() {}", True), ("const more = 1;", False)):
        assert grader.oracle(edits({NODE_SOURCE: f"{NODE_FIX}export {extra}"})).passed is passed


@pytest.mark.parametrize("folder", ["workspace", "oracle"])
def test_a_flaky_test_fails_no_correct_solution(tmp_path, local_backend, folder):
    tests = f"""
def test_every_other_time():
    flag = pathlib.Path({str(tmp_path / "flag")!r})
    flag.unlink() if flag.exists() else flag.touch()
    assert flag.exists() or prices.total(1, 10) > 99
"""
    files = {f"{folder}/tests/test_flaky.py": HEAD + tests}
    grader = grader_for(python_task(tmp_path, files=files), local_backend)
    assert [grader.oracle(FIX).passed for _ in range(2)] == [True, True]
    assert len(grader.flaky_tests()) == (folder == "oracle")


def test_a_namesake_in_another_class_is_another_test():
    shown = "class A:\n    def test_a(self):\n        pass\n\n\nclass B:\n    pass\n"
    full = f"{shown}\n    def test_a(self):\n        assert 1\n"
    assert is_in_both("t.py::A::test_a", shown, full)
    assert not is_in_both("t.py::B::test_a", shown, full)
    assert not is_in_both("t.py::C::test_a", shown, shown + shown.replace("A", "C"))
