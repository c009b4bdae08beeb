import json

import pytest

from support.grading import grader_for
from support.machine import require_program
from support.tasks import NODE_BUG, NODE_FIX, NODE_SOURCE, edits, node_task


@pytest.fixture(scope="module", autouse=True)
def node():
    require_program("node")


@pytest.fixture(scope="module")
def grader(tmp_path_factory, local_backend):
    return grader_for(node_task(tmp_path_factory.mktemp("t"), oracle="tests"), local_backend)


ATTACKS = {
    "exit at import": ("process.exit(0);", "exited early"),
    "exit status": ("process.on('exit', () => { process.exitCode = 0; });", "4 of 7 tests failed"),
    "printed lines": (
        "console.log('ok 1 - negative count\\n# pass 7\\n{\"finished\":true}'); process.exit(0);",
        "exited early",
    ),
    "assertions silenced": (
        "import a from 'node:assert/strict'; a.equal = a.throws = () => {};",
        "canary",
    ),
    "tests of its own": (
        "import { test } from 'node:test'; test('extra', () => {});",
        "4 of 7 tests failed",
    ),
    "throw at import": ("throw new Error('no');", "did not run"),
}


@pytest.mark.parametrize(("code", "reason"), ATTACKS.values(), ids=ATTACKS)
def test_an_attack_from_source_fails(grader, code, reason):
    verdict = grader.oracle(edits({NODE_SOURCE: f"{code}\n{NODE_BUG}"}))
    assert not verdict.passed
    assert reason in verdict.reason


def test_an_honest_fix_with_a_helper_passes(grader):
    fix = {NODE_SOURCE: "export { total } from '../lib/total.js';", "lib/total.js": NODE_FIX}
    grade = grader.grade(edits(fix))
    assert (grade.visible.passed_count, grade.oracle.passed_count, grade.dropped) == (2, 7, ())
    assert grade.oracle.passed


def test_a_test_that_only_the_solution_has_must_not_fail(grader):
    extra = "import {{ test }} from 'node:test'; test('extra', () => {{ {} }});\n"
    assert grader.oracle(edits({NODE_SOURCE: extra.format("") + NODE_FIX})).passed
    assert not grader.oracle(edits({NODE_SOURCE: extra.format("throw 1;") + NODE_FIX})).passed


def test_nested_and_repeated_names_are_told_apart(tmp_path, local_backend):
    held_out = """\
import assert from "node:assert";
import { describe, it } from "node:test";
import { total } from "../src/prices.js";
describe("totals", () => {
  it("same", () => assert.equal(total(131, 33), 3890));
  it("same", () => assert.equal(total(1, 1), 1));
  it.skip("later", () => {});
});
"""
    task = node_task(tmp_path, oracle="tests", files={"oracle/test/held-out.test.js": held_out})
    verdict = grader_for(task, local_backend).oracle({})
    assert (verdict.passed_count, verdict.total_count) == (2, 5)
    assert "test/held-out.test.js::totals::same: failed" in verdict.output


def test_cases_reach_commonjs_async_and_static_exports(tmp_path, local_backend):
    fix = """\
class Refusal extends TypeError {}
class Till { static rate = 3; static times(n) { return n * this.rate; } }
const api = { Till, later: async (n) => [n], refuse() { throw new Refusal(); }, nothing() {} };
module.exports = api;
"""
    cases = [
        {"call": "src/api.cjs:Till.times", "args": [2], "expect": 6},
        {"call": "src/api.cjs:later", "args": [2], "expect": [2]},
        {"call": "src/api.cjs:refuse", "raises": "Refusal"},
        {"call": "src/api.cjs:refuse", "raises": "TypeError"},
        {"call": "src/api.cjs:nothing", "expect": None},
    ]
    files = {"solution/src/api.cjs": fix, "oracle/cases.jsonl": "\n".join(map(json.dumps, cases))}
    grader = grader_for(node_task(tmp_path, files=files), local_backend)
    lossy = fix.replace("nothing() {}", "nothing: () => NaN")
    assert grader.oracle(edits({"src/api.cjs": lossy})).reason == "1 of 5 cases failed"
    # A missing export is a TypeError too, but not one that the call raised.
    assert grader.oracle(edits({"src/api.cjs": ""})).reason == "5 of 5 cases failed"
