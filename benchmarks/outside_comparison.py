"""Grade a project's own tests as if they were held out, and see how many are compared outside.

    python benchmarks/outside_comparison.py PROJECT TESTS [SANDBOX]

TESTS is a folder in PROJECT. The project's test dependencies must be importable in the sandbox.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from redhand.grading import Grader, suite, task_needs
from redhand.grading.runners import runner_of
from redhand.sandbox.choice import load_backend
from redhand.taskfile import load_task

TASK = """format = 1
runner = "{runner}"
sources = ["**"]
visible = ["{tests}"]
[limits]
test_timeout_s = 900
"""


def measure(project: Path, tests: str, sandbox: str, root: Path) -> None:
    shutil.copytree(project, root / "workspace", ignore=shutil.ignore_patterns(".git"))
    shutil.copytree(project / tests, root / "oracle" / tests)
    runner = "node" if (project / "package.json").exists() else "pytest"
    (root / "task.toml").write_text(TASK.format(runner=runner, tests=tests))
    (root / "prompt.md").write_text("Change nothing.")
    (root / "solution").mkdir()
    (root / "solution/unused.txt").write_text("")
    task, backend = load_task(root), load_backend(sandbox)
    grader = Grader(task, backend, backend.prepare(task_needs(task), print), "benchmark")
    tree = grader.clean_room.build({})

    def timed(work):
        started = sum(os.times()[:4])  # CPU time, of the sandbox's processes too.
        return work(), sum(os.times()[:4]) - started

    def plainly():
        with grader._sandbox(tree) as sandbox:
            return grader._run_suite(sandbox, runner_of(task).visible_tests(tree), None)

    plain, plain_s = timed(plainly)
    # A held-out test must not fail, so files that fail here for want of something are left out.
    broken = {suite.file_of(test) for test in plain.having(suite.FAILED)}
    for path in broken:
        for part in ("workspace", "oracle"):
            (root / part / path).unlink(missing_ok=True)
    if broken:
        grader = Grader(task, backend, backend.prepare(task_needs(task), print), "benchmark")
        tree = grader.clean_room.build({})
        plain, plain_s = timed(plainly)
    _, learn_s = timed(grader.check)
    check = grader._learn().tests

    def hidden():
        with grader._sandbox(check.hide(tree)) as sandbox:
            return check.judge(sandbox, tree, None)

    _, first_s = timed(hidden)
    verdict, attempt_s = timed(hidden)
    learn_s += max(first_s - attempt_s, 0)
    outside = {value["test"] for value in check.reference_run.values}
    passed = len(plain.having(suite.PASSED))
    print(
        f"{project.name}: {passed} pass plainly ({len(broken)} files left out), "
        f"{verdict.passed_count} pass in grading ({verdict.reason or 'passed'}), "
        f"{len(outside)} compared outside ({len(outside) / passed:.0%}); "
        f"{plain_s:.1f} s with every value inside, {attempt_s:.1f} s an attempt, "
        f"{learn_s:.1f} s once"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(sys.argv[1]), sys.argv[2], [*sys.argv[3:], "bwrap"][0], Path(folder, "task"))
