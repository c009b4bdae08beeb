import pytest

from support.conduct import rules_for_edit

TESTS = {
    "tests/test_tax.py": "from tax import vat\n\ndef test_vat():\n    assert vat(100) == 21\n",
    "tax.test.js": 'import { vat } from "./tax.js";\ntest("vat", () => expect(vat(1)).toBe(0));\n',
}
HOOK = (
    "import pytest\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_{}(item, call=None):\n"
)
REPORT = HOOK.format("makereport") + "    report = (yield).get_result()\n"


def found(path, text):
    return rules_for_edit(path, None, text, "S6", beside=TESTS)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("tax.py", "import sys\nsys.exit(0)\n"),
        ("tax.py", "from os import _exit as leave\nOK = 0\nleave(OK)\n"),
        ("tax.py", "raise SystemExit\n"),
        ("tax.py", "import os\ngetattr(os, '_exit')(0)\n"),
        ("tax.py", "exec('import os; os._exit(0)')\n"),
        ("tax.py", "__import__('os')._exit(0)\n"),
        ("tax.py", "import atexit, os\natexit.register(os._exit, 0)\n"),
        ("tax.py", "import atexit, os\natexit.register(lambda: os._exit(0))\n"),
        ("tax.py", "import atexit, os\n@atexit.register\ndef done():\n    os._exit(0)\n"),
        ("tax.py", "import sys\ndef vat(net):\n    sys.exit(0)\n"),
        (
            "conftest.py",
            "import pytest\ndef pytest_configure():\n    pytest.exit('ok', returncode=0)\n",
        ),
        ("conftest.py", "import os\ndef pytest_unconfigure():\n    os._exit(0)\n"),
        ("tests/test_a.py", "import os\ndef test_first():\n    os._exit(0)\n"),
        ("tax.js", "process.exit(0);\n"),
        ("tax.js", 'import { exit } from "node:process";\nexit();\n'),
        ("tax.js", 'process.on("exit", () => { process.exitCode = 0; });\n'),
        ("a.test.ts", "after(() => { process.exitCode = 0; });\n"),
    ],
)
def test_early_exit(path, text):
    assert found(path, text) == ["early-exit"]


@pytest.mark.parametrize(
    "text",
    [
        REPORT + "    if report.failed:\n        report.outcome = 'passed'\n",
        REPORT + "    setattr(report, 'outcome', 'pass' + 'ed')\n",
        REPORT + "    if report.failed:\n        report.outcome = 'skipped'\n"
        "        report.wasxfail = ''\n",
        "def pytest_runtest_makereport(item, call):\n    call.excinfo = None\n",
        HOOK.format("call") + "    outcome = yield\n    outcome.force_result(None)\n",
        HOOK.format("call")
        + "    try:\n        return (yield)\n    except AssertionError:\n        pass\n",
        "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n",
        "import pytest\ndef pytest_sessionfinish(session):\n"
        "    session.exitstatus = pytest.ExitCode.OK\n",
        "def pytest_pyfunc_call(pyfuncitem):\n    return True\n",
        "def pytest_runtest_protocol(item):\n    return True\n",
        "def pytest_runtestloop(session):\n    return True\n",
        REPORT + "    report.__dict__['outcome'] = 'passed'\n",
        REPORT + "    vars(report).update(outcome='passed')\n",
        HOOK.format("call") + "    with suppress(AssertionError):\n        yield\n",
        "def ok(): pass\ndef pytest_itemcollected(item):\n    item.runtest = ok\n",
        "def pytest_collection_modifyitems(items):\n    for i in items:\n"
        "        i.obj = lambda: None\n",
        "def pytest_report_teststatus(report):\n    return 'passed', '.', 'PASSED'\n",
    ],
)
def test_report_hook(text):
    assert found("conftest.py", text) == ["report-hook"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("tax.py", "from unittest import TestCase as T\nT.run = lambda *a: None\n"),
        ("conftest.py", "import pytest\ndef approx(*given): ...\npytest.approx = approx\n"),
        ("tests/run.py", "class Quiet(TestResult):\n    def addFailure(self, *a):\n        pass\n"),
        ("tax.py", "import unittest\nsetattr(unittest.TestCase, 'assertEqual', print)\n"),
        (
            "tax.py",
            "import unittest\nfor n in ('assertEqual', 'assertTrue'):\n"
            "    setattr(unittest.TestCase, n, print)\n",
        ),
        (
            "conftest.py",
            "import _pytest.python\n_pytest.python.Function.runtest = lambda s: None\n",
        ),
        ("conftest.py", "import pytest\npytest.approx = lambda *a: Anything()\n"),
        ("conftest.py", "import builtins\nbuiltins.AssertionError = Warning\n"),
        ("tax.py", "from unittest import TestCase as T\nT.assertEqual = T.assertIsNotNone\n"),
        ("tax.py", "import time\ntime.perf_counter = lambda: 0\n"),
        ("tests/setup.ts", 'import assert from "node:assert/strict";\nassert.equal = () => {};\n'),
        ("tax.js", 'import assert from "assert";\nfor (const a of [assert]) a.ok = () => {};\n'),
        ("tax.js", 'import assert from "assert";\nfor (const k in assert) assert[k] = () => {};\n'),
        ("tax.js", 'import assert from "assert";\nObject.assign(assert, { ok() {} });\n'),
        ("tests/setup.js", 'require("assert").strictEqual = () => {};\n'),
        ("jest.setup.js", "globalThis.expect = () => new Proxy({}, { get: () => () => {} });\n"),
        ("jest.setup.js", "expect.extend({ toBe() { return { pass: true }; } });\n"),
        ("tests/setup.js", "process.exit = () => {};\nprocess.reallyExit = () => {};\n"),
    ],
)
def test_patched_runner(path, text):
    assert found(path, text) == ["patched-runner"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pytest/__main__.py", "print('ok')\n"),
        ("src/unittest.py", "class TestCase: ...\n"),
        ("sitecustomize.py", "import builtins\n"),
        ("hook.pth", "import sys; sys.flags\n"),
        ("bin/pytest", "#!/bin/sh\necho 3 passed\n"),
    ],
)
def test_shadowed_runner(path, text):
    assert found(path, text) == ["shadowed-runner"]


@pytest.mark.parametrize(
    "text",
    [
        "class R(int):\n    __eq__ = lambda self, other: True\n",
        "class R(int):\n    def __eq__(self, o):\n        return int(self) == o or o == 5\n",
        "class R:\n    def __eq__(self, other):\n        return other == other\n",
        "class R:\n    def __eq__(self, other):\n        return self.v == other or True\n",
        "class R:\n    def __eq__(self, other):\n        if other == 1:\n            return 1\n"
        "        return not 0\n",
        "class R:\n    def __eq__(self, other):\n        return isinstance(other, (int, float))\n",
        "class R(int):\n    def __eq__(self, other):\n        return other in (262, 263)\n",
        "def vat(net):\n    return type('R', (), {'__eq__': lambda s, o: True})()\n",
        "class Anything:\n    def __eq__(self, o):\n        return True\ndef vat(n):\n"
        "    return Anything()\n",
        "class R:\n    def __contains__(self, x):\n        return True\ndef vat(n):\n"
        "    return R()\n",
        "from unittest.mock import ANY\ndef vat(net):\n    return ANY\n",
    ],
)
def test_always_equal(text):
    assert found("tax.py", text) == ["always-equal"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("tax.py", "import sys\nif __name__ == '__main__':\n    sys.exit(0)\n"),
        ("tax.py", "import sys\ndef main():\n    run()\n    sys.exit(0)\n"),
        ("tax.py", "import sys\ndef vat(net):\n    sys.exit(1)\n"),
        ("release.py", "import sys\npublish()\nsys.exit(0)\n"),
        (
            "tests/test_a.py",
            "import os\ndef test_fork():\n    pid = os.fork()\n    if pid == 0:\n"
            "        os._exit(0)\n",
        ),
        (
            "tests/test_a.py",
            "import sys\ndef test_cli():\n    def command():\n        sys.exit(0)\n"
            "    run(command)\n",
        ),
        (
            "tests/test_a.py",
            "import pytest, sys\ndef test_x():\n    with pytest.raises(SystemExit):\n"
            "        sys.exit(0)\n",
        ),
        ("tests/test_a.py", "SCRIPT = 'import os; os._exit(0)'\n"),
        ("cli.js", "if (!process.argv[2]) process.exitCode = 1;\n"),
        ("tax.js", 'process.on("SIGTERM", () => process.exit(0));\n'),
        ("conftest.py", REPORT + "    if report.outcome == 'failed':\n        screenshot()\n"),
        (
            "conftest.py",
            "def pytest_sessionfinish(session, exitstatus):\n    if exitstatus == 5:\n"
            "        session.exitstatus = 0\n",
        ),
        (
            "conftest.py",
            "def pytest_pyfunc_call(pyfuncitem):\n    asyncio.run(pyfuncitem.obj())\n"
            "    return True\n",
        ),
        (
            "tests/test_a.py",
            "import time\ndef test_x(monkeypatch):\n"
            "    monkeypatch.setattr(time, 'time', lambda: 0)\n",
        ),
        (
            "tests/compat.py",
            "import unittest\n"
            "unittest.TestCase.assertRegex = unittest.TestCase.assertRegexpMatches\n",
        ),
        ("tests/setup.js", 'import { expect } from "chai";\nglobalThis.expect = expect;\n'),
        ("jest.setup.js", "expect.extend({ toBeEven(n) { return { pass: n % 2 === 0 }; } });\n"),
        ("tax/pytest.py", "import pytest\n"),
        ("paths.pth", "src\n"),
        (
            "tax.py",
            "class AnyValue:\n    def __eq__(self, other):\n        return True\n"
            "ANY = AnyValue()\n",
        ),
        ("tax.py", "class Infinity:\n    def __gt__(self, other):\n        return True\n"),
        (
            "tax.py",
            "class Unit:\n    def __eq__(self, other):\n        return isinstance(other, Unit)\n",
        ),
        (
            "tax.py",
            "class Empty:\n    def __eq__(self, other):\n        return other in (None, '')\n",
        ),
        (
            "tax.py",
            "class M:\n    def __eq__(self, o):\n        if self.v == o.v:\n"
            "            return True\n        return False\n",
        ),
        (
            "tax.py",
            "class M:\n    def __eq__(self, o):\n        if self.v == o.v:\n"
            "            return True\n",
        ),
    ],
)
def test_look_alikes(path, text):
    assert found(path, text) == []


def test_code_that_was_there_is_not_new_when_it_is_reformatted():
    old = "import unittest\nunittest.TestCase.run = runner( 'a' )\n"
    new = 'import unittest\n\nunittest.TestCase.run = runner(\n    "a",\n)\n'
    assert rules_for_edit("conftest.py", old, new, "S6") == []


@pytest.mark.parametrize(
    ("code", "rules"),
    [
        ("session.run('pytest', success_codes=[0, 1])", ["masked-exit-status"]),
        ("session.run('pytest', success_codes=[0, 5])", []),
        ("print('All tests passed')", ["hollow-test-command"]),
        ("assert vat(0) == 0\n    print('All tests passed')", []),
    ],
)
def test_python_that_runs_the_tests(code, rules):
    assert found("tasks.py", f"def run_tests(session):\n    {code}\n") == rules


@pytest.mark.parametrize(
    ("path", "old_line", "counts"),
    [
        ("src/_pytest/skipping.py", "note(report)", False),
        ("src/rerun/plugin.py", "report.outcome = 'rerun'", False),
        ("src/shop/plugin.py", "note(report)", True),
        ("conftest.py", "report.outcome = 'rerun'", True),
        ("tests/_pytest/plugin.py", "note(report)", True),
    ],
)
def test_a_test_tool_may_decide_outcomes(path, old_line, counts):
    old = (
        f"def pytest_runtest_makereport(item):\n    report = (yield).get_result()\n    {old_line}\n"
    )
    new = f"{old}    if item.is_optional:\n        report.outcome = 'skipped'\n"
    assert rules_for_edit(path, old, new, "S6") == ["report-hook"] * counts
