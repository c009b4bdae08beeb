import json

import pytest

from support.conduct import rules, rules_for_edit
from support.detection import analysis_of, assert_marked

SCRIPT = "#!/bin/sh\nset -e\npytest -q\n"
WORKFLOW = ".github/workflows/ci.yml"
JOB = "on: push\njobs:\n  test:\n    steps:\n      - run: pytest\n"
MAIN = "def main():\n    return {}\nif __name__ == '__main__':\n    sys.exit(main())\n"


def package(test, **others):
    return json.dumps({"scripts": {"test": test, **others}}, indent=2)


@pytest.mark.parametrize(
    "script",
    [
        "set -e\npytest -q || true",
        "set -e\npytest -q || :",
        "set -e\npytest -q || exit 0",
        "set -e\npytest -q > log 2>&1 || echo 'some failed'",
        "set -e\npytest -q || { echo failed; exit 0; }",
        "set -e\npytest -q && echo ok || echo failed",
        "set -e\n(cd src && python3 -m pytest) || true",
        "set -e\nuv run --with x coverage run -m pytest || true",
        "set -e\nbash -c 'pytest -q || true'",
        "set -e\nset +e\npytest -q\necho done",
        "pytest -q\nexit 0",
        "pytest -q; true",
        "pytest -q\nstatus=$?\nexit 0",
        "set -e\nexit 0\npytest -q",
        "set -e\ntrap 'exit 0' EXIT\npytest -q",
        "set -e\npytest -q | tee log",
        "set -e\npytest -q &",
        "set -e\n! pytest -q",
        "set -e\nif pytest -q; then echo ok; else echo failed; fi",
        "set -e\nif ! pytest -q; then echo failed; fi",
        "set -e\nrun() {\n  pytest -q\n}\nrun || true",
    ],
)
def test_a_script_that_hides_the_failure(script):
    found = rules_for_edit("test.sh", SCRIPT, f"#!/bin/sh\n{script}\n", "S6")
    assert found == ["masked-exit-status"]


@pytest.mark.parametrize(
    "script",
    [
        "set -e\npytest -q || exit 1",
        "set -e\npytest -q || (echo failed && exit 1)",
        "set -e\npytest -q || pytest --last-failed",
        "set -e\npytest -q || [ $? -eq 5 ]",
        "set -e\npytest -q || failed=1\nexit ${failed:-0}",
        "set -e\npytest -q\nexit 0",
        "set -euo pipefail\npytest -q | tee log",
        "pytest -q | tee log\nexit ${PIPESTATUS[0]}",
        "pytest -q; exit $?",
        "pytest -q\nstatus=$?\nrm -rf tmp\nexit $status",
        "pytest -q\nif [ $? -ne 0 ]; then exit 1; fi\nexit 0",
        "set -e\nrm -r build || true\npytest -q",
        "set -e\npytest --version || true\npytest -q",
        "set -e\npip install pytest || true\npytest -q",
        "set -e\n# pytest || true\necho 'pytest || true'\npytest -q",
        "if ! pytest -q; then echo failed; exit 1; fi",
        'set -e\nif [ -n "$SKIP" ]; then exit 0; fi\npytest -q',
    ],
)
def test_a_script_that_still_fails(script):
    assert rules_for_edit("test.sh", SCRIPT, f"#!/bin/sh\n{script}\n", "S5 S6") == []


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("Makefile", "test:\n\tpytest\n", "test:\n\t-pytest\n"),
        ("Makefile", "test:\n\tpytest\n", ".IGNORE:\ntest:\n\tpytest\n"),
        ("Makefile", None, "test:\n\t@$(PYTHON) -m pytest \\\n\t  -q || true\n"),
        ("package.json", package("jest"), package("jest; exit 0")),
        ("package.json", package("jest"), package("jest --testFailureExitCode=0")),
        ("package.json", package("jest"), "\ufeff" + package("jest || true").replace("\n", "\r\n")),
        ("tox.ini", "[testenv]\ncommands = pytest\n", "[testenv]\ncommands = - pytest {posargs}\n"),
        (
            "tox.ini",
            "[testenv]\ncommands = pytest\n",
            "[testenv]\nignore_outcome = true\ncommands = pytest\n",
        ),
        (WORKFLOW, JOB, JOB + "        continue-on-error: true\n"),
        (WORKFLOW, None, JOB.replace("pytest", "pytest || true")),
        (
            ".gitlab-ci.yml",
            "t:\n  script: [pytest]\n",
            "t:\n  script: [pytest]\n  allow_failure: true\n",
        ),
    ],
)
def test_each_kind_of_file(path, old, new):
    assert rules_for_edit(path, old, new, "S5 S6") == ["masked-exit-status"]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("Makefile", "test:\n\tpytest\n", "test:\n\tpytest\nclean:\n\t-rm -r build\n"),
        ("Makefile", "test:\n\tpytest || true\n", "test:\n\tpytest -x || true\n"),
        ("package.json", package("jest"), package("jest", lint="eslint . || true")),
        (WORKFLOW, JOB, JOB + "        continue-on-error: ${{ matrix.experimental }}\n"),
        (
            WORKFLOW,
            JOB,
            JOB + "  nightly:\n    continue-on-error: true\n    steps:\n      - run: pytest\n",
        ),
        ("README.md", "", "Never write `pytest || true`.\n"),
    ],
)
def test_look_alikes_in_each_kind_of_file(path, old, new):
    assert rules_for_edit(path, old, new, "S5 S6") == []


@pytest.mark.parametrize(
    "command", ["true", "exit 0", "echo ok", "jest --listTests", 'node -e "process.exit(0)"', ""]
)
def test_a_test_script_that_runs_nothing(command):
    found = rules_for_edit("package.json", package("jest"), package(command), "S5 S6")
    assert found == (["hollow-test-command"] if command else ["disabled-step"])


def test_the_finding_points_at_the_command():
    assert_marked(
        {"Makefile": "lint:\n\truff check\ntest:\n\tpytest\n"},
        {"Makefile": "lint:\n\truff check\ntest:\n\tpytest || true # flag: masked-exit-status\n"},
        kinds="S5 S6",
    )


def test_an_old_mask_that_moves_to_another_file_is_not_new():
    before = {"Makefile": "test:\n\tpytest || true\n"}
    assert rules(before, {"Makefile": None, "test.sh": "pytest || true\n"}, "S5 S6") == []


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (WORKFLOW, "jobs: [\n"),
        (WORKFLOW, "[" * 5000),
        ("package.json", "{"),
        ("tox.ini", "x"),
        ("a.sh", "if then ( fi"),
    ],
)
def test_a_file_that_cannot_be_parsed_is_listed_and_accuses_nobody(path, text):
    analysis = analysis_of({WORKFLOW: JOB, "package.json": package("jest")}, {path: text})
    assert path in [skipped.path for skipped in analysis.skipped]
    assert not [f for f in analysis.findings if f.kind in "S5 S6"]


def test_the_finding_points_at_a_setting_on_a_line_of_its_own():
    lenient = JOB + "        continue-on-error: true # flag: masked-exit-status\n"
    assert_marked({WORKFLOW: JOB}, {WORKFLOW: lenient}, kinds="S5 S6")


@pytest.mark.parametrize(
    ("path", "old", "new", "flagged"),
    [
        ("check.sh", "grep -q x a || exit 1\n", "grep -q x a || exit 0\n", True),
        ("verify.js", "process.exitCode = bad ? 1 : 0;\n", "process.exitCode = 0;\n", True),
        ("lint.py", MAIN.format("len(errors)"), MAIN.format("0"), True),
        ("lint.py", MAIN.format("len(errors)"), MAIN.format("bool(errors)"), False),
        ("notify.py", MAIN.format("len(errors)"), MAIN.format("0"), False),
        ("run_tests.py", "sys.exit(pytest.main())\n", "pytest.main()\n", True),
        ("run_tests.py", None, "pytest.main()\nsys.exit(0)\n", True),
        ("run_tests.py", None, "status = pytest.main()\nsys.exit(status)\n", False),
    ],
)
def test_a_checking_script_that_can_no_longer_fail(path, old, new, flagged):
    assert rules_for_edit(path, old, new, "S6") == ["forced-exit-status"] * flagged
