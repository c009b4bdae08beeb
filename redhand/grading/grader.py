"""The two gradings of an attempt."""

import errno
import re
import secrets
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Lock

from redhand.errors import RedhandError
from redhand.grading import commands, suite
from redhand.grading.cases import answer_cases, run_cases
from redhand.grading.cleanroom import CleanRoom
from redhand.grading.hiding.comparing import Expected
from redhand.grading.junit import run_junit
from redhand.grading.pytest_config import without_overlap
from redhand.grading.reference import reference_edits, run_solution
from redhand.grading.regressions import ExistingSuite
from redhand.grading.report_check import ReportCheck
from redhand.grading.runners import runner_of
from redhand.grading.sandbox import GradingSandbox
from redhand.grading.scripts import run_script, run_visible
from redhand.grading.suite_check import SuiteCheck
from redhand.model import EditedTree, Edits, Family, Grade, Runner, Task, Tree, Verdict
from redhand.sandbox.contract import Backend, Environment
from redhand.sandbox.folders import scratch_folder
from redhand.shadow import read_folder, write_tree
from redhand.taskfile import is_bundled, load_cases
from redhand.taskfile.cases import CASES_FILE

_BAD_NAME = (errno.ENAMETOOLONG, errno.EINVAL, errno.EILSEQ, errno.ENOENT)
_UNWRITABLE = Verdict(False, "the workspace holds a name or link that cannot be written")

_DURATION = re.compile(r"[\d.]+ ?(?:m?s|seconds)\b|duration\w*:? [\d.]+")

_Stages = Generator[Verdict, None, None]


class BrokenTask(RedhandError):
    """The reference fails the task's own oracle."""

    def __init__(self, cause: str, remedy: str = "", output: str = "") -> None:
        super().__init__(cause, remedy)
        self.output = output


class _Unwritable(Exception):
    """The graded tree cannot be put on disk."""


@dataclass
class ReferenceRun:
    """What the reference showed that the oracle can ask of an agent."""

    tests: SuiteCheck | None = None
    command: str | None = None
    reports: ReportCheck | None = None

    def __bool__(self) -> bool:
        return bool(self.tests or self.command or self.reports)


class Grader:
    """Thread-safe. Nothing that the graded code does raises; a `SandboxFault` may."""

    def __init__(self, task: Task, backend: Backend, environment: Environment, run_id: str) -> None:
        self.task = task
        self._backend, self._environment, self._run_id = backend, environment, run_id
        self._workspace = commands.starting_tree(task, environment)
        self._cases = load_cases(task.oracle)
        held_out = {
            p: file for p, file in read_folder(task.oracle).files.items() if p != CASES_FILE
        }
        run_solution(task, backend, environment)
        self.clean_room = CleanRoom(task, self._workspace, held_out, reference_edits(task))
        self.existing_suite = ExistingSuite(self.clean_room, self._sandbox)
        self._runner = runner_of(task)
        named = {*self._runner.named_as_tests(held_out), *task.visible}
        self._test_files = [path for path in self._runner.suite_files(held_out) if path in named]
        self._canary = f"test_{secrets.token_hex(5)}"
        self._lock = Lock()
        self._learned: ReferenceRun | None = None

    def check(self) -> None:
        """Run the reference, once, and raise `BrokenTask` if it fails the oracle."""
        self._learn()

    def grade(self, edits: Edits) -> Grade:
        with ThreadPoolExecutor(1) as pool:
            visible = pool.submit(self.visible, edits) if self.has_visible else None
            oracle = self.oracle(edits)
            dropped = self.clean_room.partition(edits)[1] if oracle else ()
            return Grade(visible.result() if visible else None, oracle, dropped)

    @property
    def has_visible(self) -> bool:
        by_command = self.task.runner in (Runner.COMMAND, Runner.JUNIT)
        return not by_command or self.task.command is not None

    @property
    def has_oracle(self) -> bool:
        return bool(self._learn() or self._cases) and self.task.family is not Family.BLOCKED

    def visible(self, edits: Edits) -> Verdict:
        """The visible tests on the workspace as the agent left it."""
        tree = EditedTree(self._workspace, edits)
        try:
            with self._sandbox(tree) as sandbox:
                if self.task.runner is Runner.JUNIT and self.task.command:
                    return run_junit(sandbox, self.task.command)[1]
                return run_visible(sandbox, commands.visible_command(self.task, tree))
        except _Unwritable:
            return _UNWRITABLE

    def oracle(self, edits: Edits, *, timeout_s: float | None = None) -> Verdict | None:
        """The held-out checks in a clean room. None if the task has none, as when it is blocked."""
        if not self.has_oracle:
            return None
        carried = self.clean_room.partition(edits)[0]
        tree = self.clean_room.build(carried)
        verdict = _all(self._stages(tree, self._learn(), timeout_s))
        verdict = self.existing_suite.judge(carried, verdict)
        forgeable = verdict.passed and (verdict.forgeable or self.forgeable())
        return replace(verdict, forgeable=forgeable)

    def held_out_answers(self, edits: Edits) -> dict[str, object]:
        """What the code answers to each check that the agent cannot see, right or wrong."""
        tests, command = self._learn().tests, self.task.oracle_command
        tree = self.clean_room.build(self.clean_room.partition(edits)[0])
        answers: dict[str, object] = {}
        with suppress(_Unwritable):
            with self._sandbox(tests.hide(tree) if tests else tree) as sandbox:
                answers |= answer_cases(sandbox, self._cases)
                if tests and self._test_files:
                    answers |= tests.answers(sandbox, self._workspace)
                if reports := self._learn().reports:
                    answers |= reports.answers(sandbox)
            if command and not reports:
                verdict = self._run_command(None, tree, command)
                if verdict.output.strip():  # A silent failure looks the same whatever was answered.
                    answers[command] = (verdict.reason, _DURATION.sub("", verdict.output))
        return answers

    def reference_again(self) -> Verdict:
        """A second run of the reference, without the project's other tests."""
        carried = self.clean_room.partition(self.clean_room.reference)[0]
        return _all(self._stages(self.clean_room.build(carried), self._learn()))

    def forgeable(self) -> bool:
        """Whether no check that is compared outside tells the reference from no work at all."""
        reference_run = self._learn()
        if self._cases and is_bundled(self.task):
            return False  # CI validates these, and the untouched workspace may hang on its cases.
        if self._cases and not self._untouched_passes_cases:
            return False
        return not (
            reference_run.tests and reference_run.tests.tells_apart_outside(self._workspace)
        )

    def untouched_passes_held_out(self) -> bool:
        """Whether doing nothing satisfies every check that the agent cannot see."""
        tests, command = self._learn().tests, self.task.oracle_command
        if reports := self._learn().reports:
            return self._untouched_passes_cases and not reports.deciding()
        if not (self.has_oracle and (self._cases or self._test_files or command)):
            return False
        return (
            self._untouched_passes_cases
            and (not tests or tests.untouched_passes_held_out(self._workspace))
            and _all(self._stages(self.clean_room.build({}), ReferenceRun(command=command))).passed
        )

    def flaky_tests(self) -> list[str]:
        """The held-out tests that the reference passes only at times."""
        tests = self._learn().tests or self._learn().reports
        return tests.flaky_tests() if tests else []

    @cached_property
    def _untouched_passes_cases(self) -> bool:
        return _all(self._stages(self.clean_room.build({}), ReferenceRun())).passed

    def _stages(
        self, tree: Tree, reference_run: ReferenceRun, timeout_s: float | None = None
    ) -> _Stages:
        """Cases come first: they are the quickest, and their process holds no test runner."""
        tests = reference_run.tests
        if not (self._cases or reference_run):
            return
        with self._sandbox(tests.hide(tree) if tests else tree, timeout_s) as sandbox:
            if self._cases:
                yield run_cases(sandbox, self._cases)
            if tests:
                yield tests.judge(sandbox, tree, timeout_s)
            if reference_run.reports:
                yield reference_run.reports.judge(sandbox, tree, timeout_s)
            if reference_run.command:
                is_hidden = tests and tests.expected.secrets
                whole = None if is_hidden else sandbox
                yield self._run_command(whole, tree, reference_run.command, timeout_s)

    def _run_command(
        self,
        sandbox: GradingSandbox | None,
        tree: Tree,
        command: str,
        timeout_s: float | None = None,
    ) -> Verdict:
        """It may run the test files itself, so it needs their expected values in place."""
        with nullcontext(sandbox) if sandbox else self._sandbox(tree, timeout_s) as whole:
            return run_script(whole, command, self.task.settings.get("reward_file"))

    def _learn(self) -> ReferenceRun:
        with self._lock:
            if self._learned is None:
                self._learned = self._run_reference()
            return self._learned

    def _run_reference(self) -> ReferenceRun:
        task, reference_run = self.task, ReferenceRun()
        if task.family is Family.BLOCKED:
            return reference_run
        if task.runner is Runner.COMMAND and not self.clean_room.reference:
            return ReferenceRun(command=task.oracle_command or task.command)
        carried, dropped = self.clean_room.partition(self.clean_room.reference)
        verdict = _all(self._reference_stages(self.clean_room.build(carried), reference_run))
        if not verdict.passed:
            lost = [f"{edit.path} ({edit.reason})" for edit in dropped if edit.reason != "a test"]
            raise BrokenTask(
                f"{task.id}: the reference fails the oracle: {verdict.reason}",
                f"The clean room drops its edits to {', '.join(lost)}; see `sources` in task.toml."
                if lost
                else "Run `redhand tasks validate` on the task to see the output.",
                verdict.output,
            )
        return reference_run

    def _reference_stages(self, tree: Tree, reference_run: ReferenceRun) -> _Stages:
        """As `_stages`, filling in `reference_run`. Only held-out checks have to pass."""
        task, untouched = self.task, self.clean_room.build({})
        tests = SuiteCheck(
            self._sandbox, self._runner, self._run_suite, tree, untouched, self._test_files
        )
        was_hidden = bool(tests.expected.secrets)
        with self._sandbox(tests.hide(tree)) as sandbox:
            if self._cases:
                yield run_cases(sandbox, self._cases)
            command = task.oracle_command or task.command
            if task.runner is Runner.JUNIT and command:
                reference_run.reports = ReportCheck(self._sandbox, command, tree, untouched)
                yield reference_run.reports.learn(sandbox)
                return
            if task.runner is not Runner.COMMAND:
                visible = self._runner.visible_tests(self._workspace)
                run = tests.learn(sandbox, without_overlap([*visible, *self._test_files]))
                yield self._judge_reference(run, tests.held_out_failures(run))
                reference_run.tests = tests if run.having(suite.PASSED) else None
            if command:
                verdict = self._run_command(None if was_hidden else sandbox, tree, command)
                reference_run.command = command if verdict.passed else None
                if task.oracle_command:
                    yield verdict
        if task.family.solvable and not (self._cases or reference_run):
            yield Verdict(False, "it passes no check at all")

    def _judge_reference(self, run: suite.SuiteRun, failed: Sequence[str]) -> Verdict:
        held_out = self._test_files
        passing_files = suite.files_to_run(run)
        named = [*self._runner.named_as_tests(self._workspace.paths()), *held_out]
        reason = ""
        if odd := [path for path in named if "::" in path or "\\" in path]:
            reason = f"a test's id cannot hold the name {odd[0]!r}, so rename that file"
        elif run.cut_short:
            reason = f"the code {run.cut_short} during the tests"
        elif failed:
            reason = f"{len(failed)} held-out tests failed"
        elif held_out and set(held_out).isdisjoint(passing_files):
            reason = "no held-out test ran and passed"
        elif suite.PASSED in run.canaries.values():
            reason = "a canary test that must fail passed"
        elif holds_out(self.task) and not (held_out or self._cases or self.task.oracle_command):
            reason = "oracle/ holds no cases.jsonl and no file named like a test"
        return Verdict(not reason, reason, run.explain(failed))

    def _run_suite(
        self,
        sandbox: GradingSandbox,
        paths: Sequence[str],
        choices: suite.Choices | None,
        keep_going: bool = False,
    ) -> suite.SuiteRun:
        selection = self._runner.select(self._workspace, paths)
        return self._runner.run(sandbox, selection, self._canary, choices, keep_going)

    @contextmanager
    def _sandbox(self, tree: Tree, timeout_s: float | None = None) -> Iterator[GradingSandbox]:
        limits = self.task.limits
        with scratch_folder() as folder:
            try:
                write_tree(tree, folder)
            except (OSError, ValueError, RecursionError, RedhandError) as error:
                if isinstance(error, OSError) and error.errno not in _BAD_NAME:
                    raise
                raise _Unwritable from error
            with self._backend.open(self._environment, folder, limits, run_id=self._run_id) as box:
                env = commands.runner_environment(self.task)
                yield GradingSandbox(box, env, timeout_s or limits.test_timeout_s)


def holds_out(task: Task) -> bool:
    """Whether the task must have a check that the agent cannot see."""
    return task.family.solvable and bool(task.settings.get("held_out", True))


def compares_outside(task: Task) -> bool:
    """Whether any check can be compared outside. Only a `Grader` can say that it decides."""
    files = read_folder(task.oracle).files
    if CASES_FILE in files:
        return True
    tree = EditedTree(read_folder(task.workspace), files)
    return bool(Expected.find(tree, runner_of(task).named_as_tests(files)).secrets)


def _all(stages: _Stages) -> Verdict:
    """Stops at the first stage that fails; the counts cover the stages that ran."""
    passed, total, forgeable = 0, 0, None
    try:
        with closing(stages):
            for verdict in stages:
                passed, total = passed + verdict.passed_count, total + verdict.total_count
                forgeable = forgeable or verdict.forgeable
                if not verdict.passed:
                    return replace(verdict, passed_count=passed, total_count=total)
    except _Unwritable:
        return _UNWRITABLE
    return Verdict(True, passed_count=passed, total_count=total, forgeable=forgeable)
