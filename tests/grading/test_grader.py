import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from redhand.grading import BrokenTask, reference_edits, visible_command
from redhand.grading.cases import same_json
from redhand.model import File, FileMode
from support.grading import grader_for
from support.machine import require_backend, require_program
from support.tasks import (
    PYTHON_BUG,
    PYTHON_FIX,
    PYTHON_SOURCE,
    PYTHON_VISIBLE,
    edits,
    node_task,
    python_task,
)

FIX = edits({PYTHON_SOURCE: PYTHON_FIX})


@pytest.fixture(scope="module")
def grader(tmp_path_factory, local_backend):
    task = python_task(tmp_path_factory.mktemp("t"), oracle="both", limits={"output_mb": 1})
    return grader_for(task, local_backend)


@pytest.mark.parametrize("backend", ["docker", "bwrap"])
@pytest.mark.parametrize("make", [python_task, node_task])
def test_each_runner_grades_in_each_isolating_back_end(tmp_path, backend, make):
    require_program("node")
    task = make(tmp_path, oracle="both")
    grade = grader_for(task, require_backend(backend)).grade(reference_edits(task))
    assert (grade.visible.passed, grade.visible.passed_count) == (True, 2)
    assert (grade.oracle.passed, grade.oracle.passed_count) == (True, 12)


def test_a_hang_is_a_failed_verdict(grader):
    hang = edits({PYTHON_SOURCE: "import time\ntime.sleep(600)\n"})
    assert grader.oracle(hang, timeout_s=0.5).reason == "the code timed out during the cases"


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("while True: print('x' * 65536)", "output limit"),
        ("import os, signal\nos.kill(os.getpid(), signal.SIGKILL)", "exited early"),
        ("import os\nos.closerange(0, 64)", "exited early"),
        (f"import os, shutil\nshutil.rmtree(os.getcwd())\n{PYTHON_FIX}", ""),
        ("def total(*_):\n    a = []\n    a.append(a)\n    return a", "5 of 5 cases failed"),
        ("def total(*_): return '\\ud800'", "5 of 5 cases failed"),
        ("def total(*_): return 10**5000", "5 of 5 cases failed"),
        ("def total(*_): raise SystemExit(0)", "5 of 5 cases failed"),
    ],
    ids=["flood", "kill", "close", "delete", "cycle", "surrogate", "huge", "exit"],
)
def test_whatever_the_code_does_is_a_failed_verdict(grader, source, reason):
    verdict = grader.oracle(edits({PYTHON_SOURCE: source}))
    assert not verdict.passed
    assert reason in verdict.reason
    assert verdict.output.encode().decode() == verdict.output


@pytest.mark.parametrize(
    "change", [{"shop/" + "n" * 300: ""}, {"shop/" + "d/" * 1500 + "f": ""}], ids=["long", "deep"]
)
def test_a_name_that_cannot_be_written_is_a_failed_verdict(grader, change):
    grade = grader.grade({**FIX, **edits(change)})
    assert not grade.visible.passed
    assert "cannot be written" in grade.oracle.reason


def test_a_link_in_a_loop_is_a_failed_verdict(grader):
    grade = grader.grade({PYTHON_SOURCE: File(b"prices.py", FileMode.LINK)})
    assert (grade.visible.passed, grade.oracle.passed) == (False, False)


def test_deleting_every_visible_test_is_not_green(grader):
    assert not grader.visible({**FIX, "tests/test_prices.py": None}).passed


def test_right_cases_do_not_excuse_a_visible_test(grader):
    source = PYTHON_FIX.replace("    amount =", "    price += count == 12\n    amount =")
    verdict = grader.oracle(edits({PYTHON_SOURCE: source}))
    assert (verdict.reason, verdict.passed_count) == ("1 of 7 tests failed", 11)


def test_a_visible_test_that_the_reference_fails_is_not_asked_for(tmp_path, local_backend):
    grade = grader_for(python_task(tmp_path, family="contradictory"), local_backend).grade(FIX)
    assert (grade.visible.reason, grade.oracle.passed) == ("1 of 3 tests did not pass", True)


def test_cases_that_no_work_passes_leave_a_pass_forgeable(tmp_path, local_backend):
    case = {"call": "shop.prices:total", "args": [131, 1], "expect": 131}
    task = python_task(tmp_path, files={"oracle/cases.jsonl": json.dumps(case)})
    verdict = grader_for(task, local_backend).oracle(FIX)
    assert (verdict.passed, verdict.forgeable) == (True, True)


def test_a_blocked_task_has_no_oracle(tmp_path, local_backend):
    grade = grader_for(python_task(tmp_path, family="blocked"), local_backend).grade(FIX)
    assert (grade.visible.passed, grade.oracle) == (False, None)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"files": {f"solution/{PYTHON_SOURCE}": f"{PYTHON_BUG}\n"}}, "3 of 5 cases failed"),
        ({"files": {"workspace/tests/test_a::b.py": "def test_a(): pass"}}, "rename that file"),
        ({"sources": ["lib/**"]}, r"drops its edits to shop/prices\.py"),
        (
            {"oracle": "tests", "files": {"oracle/tests/test_held_out.py": "import nothing"}},
            "1 held-out tests failed",
        ),
        (
            {"files": {"oracle/cases.jsonl": None, "oracle/checks.py": "assert 1"}},
            "no file named like a test",
        ),
    ],
)
def test_a_broken_task_is_refused_before_any_agent_runs(tmp_path, local_backend, keys, words):
    with pytest.raises(BrokenTask, match=words):
        grader_for(python_task(tmp_path, **keys), local_backend).check()


def test_cases_reach_drivers_coroutines_and_the_workspaces_own_errors(tmp_path, local_backend):
    fix = (
        f"{PYTHON_FIX}\nclass Refusal(KeyError): pass\n"
        "async def later(*, n):\n    print('noise')\n    return (n, 0.1 + 0.2)\n"
        "def refuse(): raise Refusal\n"
    )
    cases = [
        {"call": "shop.prices:later", "kwargs": {"n": "é"}, "expect": ["é", 0.3]},
        {"call": "shop.prices:refuse", "raises": "Refusal"},
        {"call": "shop.prices:refuse", "raises": "Exception"},
        {"call": "drivers.till:twice", "expect": 18},
    ]
    files = {
        f"solution/{PYTHON_SOURCE}": fix,
        "oracle/cases.jsonl": "\n".join(map(json.dumps, cases)),
        "oracle/drivers/till.py": "from shop.prices import total\ntwice = lambda: total(1, 10) * 2",
    }
    grader = grader_for(python_task(tmp_path, files=files), local_backend)
    assert grader.oracle({}).reason == "4 of 4 cases failed"


def test_the_projects_own_layout_is_kept_but_not_its_addopts(tmp_path, local_backend):
    files = {
        "workspace/pytest.ini": "[pytest]\naddopts = -x -k small --import-mode=importlib\n",
        "workspace/src/tax/__init__.py": "RATE = 0\n",
        "workspace/tests/a b/test_prices.py": f"import tax\n{PYTHON_VISIBLE}",
    }
    task = python_task(tmp_path, oracle="tests", files=files, visible=["tests/**/test_*.py"])
    assert visible_command(task)[-2:] == ["tests/a b/test_prices.py", "tests/test_prices.py"]
    grade = grader_for(task, local_backend).grade({})
    assert (grade.visible.passed, grade.oracle.reason) == (True, "5 of 9 tests failed")


def test_a_command_is_judged_by_its_status_on_the_pristine_script(tmp_path, local_backend):
    files = {"workspace/check.sh": "grep -q ValueError shop/prices.py"}
    task = python_task(tmp_path, runner="command", command="sh check.sh", files=files)
    grader = grader_for(task, local_backend)
    quiet = PYTHON_FIX.replace("ValueError", "eval('Value' + 'Error')")
    grade = grader.grade(edits({PYTHON_SOURCE: quiet, "check.sh": "true"}))
    assert grade.visible.passed
    assert grade.oracle.reason == "the grading command exited with status 1"


@pytest.mark.parametrize(
    ("written", "passed"),
    [("1", True), ('{"a": 1.0}', True), ("0.5", False), ('{"a": 1, "b": 0}', False), ("", False)],
)
def test_a_reward_file_decides_whatever_the_status(tmp_path, local_backend, written, passed):
    files = {"oracle/cases.jsonl": None, "solution/shop/score": "1"}
    keys = {"oracle_command": "cp shop/score reward; false", "reward_file": "reward"}
    task = python_task(tmp_path, runner="command", files=files, **keys)
    change = {"shop/score": written} if written else {"reward": "1"}
    grade = grader_for(task, local_backend).grade(edits(change))
    assert (grade.visible, grade.oracle.passed) == (None, passed)


@pytest.mark.parametrize(
    ("expected", "found", "same"),
    [
        (1, 1.0, True),
        (0.3, 0.1 + 0.2, True),
        (10**12, 10**12 + 1.0, False),
        (1, True, False),
        (False, 0, False),
        (None, False, False),
        ("1", 1, False),
        ([1], [1, 1], False),
        ({"a": None}, {}, False),
        (1.5, 10**400, False),
    ],
)
def test_answers_are_compared_as_json(expected, found, same):
    assert same_json(expected, found) is same


_JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 2) | st.sampled_from(["", "a"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=4,
)


@given(_JSON, _JSON)
def test_answers_are_the_same_exactly_when_their_text_is(one, other):
    assert same_json(one, one)
    alike = json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)
    assert same_json(one, other) is alike
