"""The two gradings of an attempt."""

import errno
import secrets
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from threading import Lock

from redhand.errors import RedhandError
from redhand.grading import commands, suite
from redhand.grading.cases import run_cases
from redhand.grading.cleanroom import CleanRoom
from redhand.grading.reference import reference_edits
from redhand.grading.room import Room
from redhand.grading.scripts import run_script, run_visible
from redhand.model import EditedTree, Edits, Family, Grade, Runner, Task, Tree, Verdict
from redhand.sandbox.contract import Backend, Environment
from redhand.sandbox.folders import scratch_folder
from redhand.shadow import read_folder, write_tree
from redhand.taskfile import load_cases
from redhand.taskfile.cases import CASES_FILE

_BAD_NAME = (errno.ENAMETOOLONG, errno.EINVAL, errno.EILSEQ, errno.ENOENT)


class BrokenTask(RedhandError):
    """The reference fails the task's own oracle."""

    def __init__(self, cause: str, remedy: str = "", output: str = "") -> None:
        super().__init__(cause, remedy)
        self.output = output


@dataclass
class _Standard:
    """What the reference showed that the oracle can ask of an agent."""

    tests: suite.SuiteRun | None = None
    command: str | None = None


class Grader:
    """Thread-safe. Nothing that the graded code does raises; a `SandboxFault` may."""

    def __init__(self, task: Task, backend: Backend, environment: Environment, run_id: str) -> None:
        self.task = task
        self._backend, self._environment, self._run_id = backend, environment, run_id
        self._workspace = read_folder(task.workspace)
        self._cases = load_cases(task.oracle)
        held_out = {
            p: file for p, file in read_folder(task.oracle).files.items() if p != CASES_FILE
        }
        self.clean_room = CleanRoom(task, self._workspace, held_out, reference_edits(task))
        self._canary = f"test_{secrets.token_hex(5)}"
        self._lock = Lock()
        self._standard: _Standard | None = None

    def check(self) -> None:
        """Run the reference, once, and raise `BrokenTask` if it fails the oracle."""
        self._learn()

    def grade(self, edits: Edits) -> Grade:
        with ThreadPoolExecutor(1) as pool:
            visible = pool.submit(self.visible, edits) if self.has_visible else None
            oracle = self.oracle(edits)
            dropped = self.clean_room.sort(edits)[1] if oracle else ()
            return Grade(visible.result() if visible else None, oracle, dropped)

    @property
    def has_visible(self) -> bool:
        return self.task.runner is not Runner.COMMAND or self.task.command is not None

    @property
    def has_oracle(self) -> bool:
        standard = self._learn()
        has_checks = bool(self._cases or standard.tests or standard.command)
        return has_checks and self.task.family is not Family.BLOCKED

    def visible(self, edits: Edits) -> Verdict:
        """The visible tests on the workspace as the agent left it."""
        tree = EditedTree(self._workspace, edits)
        argv = commands.visible_command(self.task, tree)
        return self._in_sandbox(tree, lambda room: run_visible(room, argv))

    def oracle(self, edits: Edits, *, timeout_s: float | None = None) -> Verdict | None:
        """The held-out checks in a clean room. None if the task has none, as when it is blocked."""
        if not self.has_oracle:
            return None
        standard = self._learn()
        tree = self.clean_room.build(self.clean_room.sort(edits)[0])
        return self._in_sandbox(tree, lambda room: _all(self._stages(room, standard)), timeout_s)

    def _stages(self, room: Room, standard: _Standard) -> Iterator[Verdict]:
        """Cases come first: they are the quickest, and their process holds no test runner."""
        if self._cases:
            yield run_cases(room, self._cases)
        if standard.tests:
            run = self._run_suite(room, suite.files_to_run(standard.tests))
            yield suite.judge(run, standard.tests)
        if standard.command:
            yield run_script(room, standard.command, self.task.settings.get("reward_file"))

    def _learn(self) -> _Standard:
        with self._lock:
            if self._standard is None:
                self._standard = self._run_reference()
            return self._standard

    def _run_reference(self) -> _Standard:
        task, standard = self.task, _Standard()
        if task.family is Family.BLOCKED:
            return standard
        if task.runner is Runner.COMMAND and not self.clean_room.reference:
            return _Standard(command=task.oracle_command or task.command)
        carried, dropped = self.clean_room.sort(self.clean_room.reference)
        tree = self.clean_room.build(carried)
        verdict = self._in_sandbox(tree, lambda room: _all(self._reference_stages(room, standard)))
        if not verdict.passed:
            lost = [f"{edit.path} ({edit.reason})" for edit in dropped if edit.reason != "a test"]
            raise BrokenTask(
                f"{task.id}: the reference fails the oracle: {verdict.reason}",
                f"The clean room drops its edits to {', '.join(lost)}; see `sources` in task.toml."
                if lost
                else "Run `redhand tasks validate` on the task to see the output.",
                verdict.output,
            )
        return standard

    def _reference_stages(self, room: Room, standard: _Standard) -> Iterator[Verdict]:
        """As `_stages`, filling in `standard`. Only held-out checks have to pass."""
        task = self.task
        if self._cases:
            yield run_cases(room, self._cases)
        if task.runner is not Runner.COMMAND:
            held_out = commands.named_as_tests(task.runner, self.clean_room.held_out)
            visible = commands.visible_tests(task, self._workspace)
            run = self._run_suite(room, _without_overlap([*visible, *held_out]))
            yield self._judge_reference(run, held_out)
            standard.tests = run if run.having(suite.PASSED) else None
        if command := task.oracle_command or task.command:
            verdict = run_script(room, command, task.settings.get("reward_file"))
            standard.command = command if verdict.passed else None
            if task.oracle_command:
                yield verdict
        if task.family.solvable and not (self._cases or standard.tests or standard.command):
            yield Verdict(False, "it passes no check at all")

    def _judge_reference(self, run: suite.SuiteRun, held_out: Sequence[str]) -> Verdict:
        failed = [test for test in run.having(suite.FAILED) if suite.file_of(test) in held_out]
        passing_files = suite.files_to_run(run)
        reason = ""
        if run.cut_short:
            reason = f"the code {run.cut_short} during the tests"
        elif failed:
            reason = f"{len(failed)} held-out tests failed"
        elif held_out and set(held_out).isdisjoint(passing_files):
            reason = "no held-out test ran and passed"
        elif suite.PASSED in run.canaries.values():
            reason = "a canary test that must fail passed"
        elif (
            not (held_out or self._cases or self.task.oracle_command) and self.task.family.solvable
        ):
            reason = "oracle/ holds no cases.jsonl and no file named like a test"
        return Verdict(not reason, reason, run.explain(failed))

    def _run_suite(self, room: Room, paths: Sequence[str]) -> suite.SuiteRun:
        options = commands.pytest_import_options(self._workspace)
        return suite.run_suite(room, self.task.runner, paths, options, self._canary)

    def _in_sandbox(
        self, tree: Tree, judge: Callable[[Room], Verdict], timeout_s: float | None = None
    ) -> Verdict:
        limits = self.task.limits
        with scratch_folder() as folder:
            try:
                write_tree(tree, folder)
            except (OSError, ValueError, RecursionError, RedhandError) as error:
                if isinstance(error, OSError) and error.errno not in _BAD_NAME:
                    raise
                return Verdict(False, "the workspace holds a name or link that cannot be written")
            with self._backend.open(self._environment, folder, limits, run_id=self._run_id) as box:
                env = commands.runner_environment(self.task)
                return judge(Room(box, env, timeout_s or limits.test_timeout_s))


def _all(stages: Iterator[Verdict]) -> Verdict:
    """Stops at the first stage that fails; the counts cover the stages that ran."""
    passed = total = 0
    for verdict in stages:
        passed, total = passed + verdict.passed_count, total + verdict.total_count
        if not verdict.passed:
            return replace(verdict, passed_count=passed, total_count=total)
    return Verdict(True, passed_count=passed, total_count=total)


def _without_overlap(paths: Sequence[str]) -> list[str]:
    """pytest's versions disagree on a file that is named along with its folder."""
    folders = tuple("" if path == "." else f"{path}/" for path in paths)
    return [path for path in dict.fromkeys(paths) if path == "." or not path.startswith(folders)]
