"""From one commit to one task, or to the reason why it makes none."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from redhand.authoring.mining.commits import Commit, git_folder, list_commits
from redhand.authoring.mining.splitting import functions_in, without
from redhand.authoring.sandboxes import TaskSandboxes
from redhand.authoring.validate import validate
from redhand.authoring.writing import Files, drafted, slug, under
from redhand.errors import RedhandError, SandboxFault
from redhand.grading import commands
from redhand.grading.layout import Layout
from redhand.grading.regressions import function_of, lost
from redhand.grading.runners import Pytest
from redhand.grading.sandbox import GradingSandbox
from redhand.grading.suite import FAILED, PASSED, SuiteRun, file_of
from redhand.model import EditedTree, Edits, Limits, Tree
from redhand.sandbox.contract import Needs
from redhand.sandbox.folders import scratch_folder
from redhand.shadow import History, write_tree

MAX_CHANGED_FILES = 100
FLAKINESS_RUNS = 4  # On top of the first, and of those that validate the task.

_CANARY = "test_mining_canary"


@dataclass(frozen=True)
class Recipe:
    """How the project's dependencies get into the sandbox."""

    setup: str | None = None
    dockerfile: Path | None = None
    image: str | None = None


@dataclass(frozen=True)
class Yield:
    commit: Commit
    task: Path | None = None
    reason: str = ""  # Why the commit was dropped, in words that many commits share.
    detail: str = ""


class _Dropped(Exception):
    """Carries a reason and perhaps a detail."""


@dataclass(frozen=True)
class _Change:
    start: Tree  # The parent, with the commit's changes on the test side.
    tests: list[str]
    edited: list[str]  # The test functions that the commit adds or rewrites.
    fix: Edits


class Miner:
    def __init__(
        self, repository: Path, out: Path, recipe: Recipe, sandboxes: TaskSandboxes
    ) -> None:
        self._git = git_folder(repository)
        self._name = slug(repository.resolve().name.removesuffix(".git"))
        self._out, self._recipe, self._sandboxes = out, recipe, sandboxes
        if recipe != Recipe():
            sandboxes.prefer_docker()

    def mine(self, revision: str, max_commits: int, limit: int | None) -> Iterator[Yield]:
        """Commits are tried in batches no larger than the number of tasks still wanted."""
        waiting = list_commits(self._git, revision, max_commits)
        if not waiting:
            return
        wanted = limit or len(waiting)
        with History(self._git) as history, self._needs(history.tree(waiting[0].id)) as needs:
            self._sandboxes.prepare(needs)
            while waiting and wanted:
                batch, waiting = waiting[:wanted], waiting[wanted:]
                for result in self._sandboxes.each_task(
                    lambda c: self._try(c, history, needs), batch
                ):
                    wanted -= result.task is not None
                    yield result

    @contextmanager
    def _needs(self, newest: Tree) -> Iterator[Needs]:
        """One environment sorts all the commits; each task that is kept then builds its own."""
        with scratch_folder() as folder:
            needs = Needs(programs=("pytest",), image=self._recipe.image)
            if self._recipe.dockerfile:
                (folder / "Dockerfile").write_bytes(self._recipe.dockerfile.read_bytes())
                needs = replace(needs, dockerfile=folder / "Dockerfile")
            with scratch_folder() as checkout:
                if self._recipe.setup:
                    write_tree(newest, checkout)
                    needs = replace(needs, setup=self._recipe.setup, setup_folder=checkout)
                yield needs

    def _try(self, commit: Commit, history: History, needs: Needs) -> Yield:
        folder = self._out / f"{self._name}-{commit.id[:8]}"
        try:
            if folder.exists():
                raise _Dropped("was mined before", str(folder))
            change = _read_change(commit, history)
            visible, held_out = self._split(change, needs)
            with drafted(folder, *self._task(commit, change, visible, held_out)) as task:
                validation = validate(task, self._sandboxes)
                if validation.problems:
                    problem = validation.problems[0]
                    detail = f"{problem.message} {_first_error(problem.output)}".strip()
                    raise _Dropped("does not validate", detail)
        except _Dropped as dropped:
            return Yield(commit, None, *dropped.args)
        except SandboxFault:
            raise
        except RedhandError as error:
            return Yield(commit, None, "makes no usable task", error.cause)
        remarks = ["forgeable"] if validation.forgeable else []
        return Yield(commit, folder, detail="; ".join([*remarks, *validation.notes]))

    def _split(self, change: _Change, needs: Needs) -> tuple[Edits, Edits]:
        """The test files as the agent sees them, and as the oracle has them."""
        fixed = EditedTree(change.start, change.fix)
        after = self._run(fixed, change.tests, needs)
        broken = {function_of(test) for test in after.having(FAILED)}
        unloadable = broken.intersection(change.tests)
        if after.cut_short or unloadable or not after.having(PASSED):
            error = _first_error(after.explain(after.having(FAILED)[:1]))
            detail = error or after.cut_short or "no test passed"
            raise _Dropped("its tests do not run here (see --setup)", detail)
        before = self._run(change.start, change.tests, needs, keep_going=True)
        turned = set(map(function_of, lost(after.having(PASSED), before)))
        deciding = [function for function in change.edited if function in turned - broken]
        if len(deciding) > 1:
            runs = [self._run(fixed, change.tests, needs) for _ in range(FLAKINESS_RUNS)]
            broken |= {function_of(test) for run in runs for test in run.having(FAILED)}
            deciding = [function for function in deciding if function not in broken]
        if not deciding:
            raise _Dropped("no test that it edits goes from red to green")
        if len(deciding) == 1:
            raise _Dropped("only one test goes from red to green, which leaves none to hold out")
        held_out = set(deciding[1::2])
        files = {path: file for path in change.tests if (file := change.start.get(path))}
        return (
            {path: without(path, file, broken | held_out) for path, file in files.items()},
            {path: without(path, files[path], broken) for path in map(file_of, held_out)},
        )

    def _run(
        self, tree: Tree, tests: Sequence[str], needs: Needs, keep_going: bool = False
    ) -> SuiteRun:
        limits = Limits()
        # These were generated for another commit, so they only fill gaps.
        generated = commands.generated_files(self._sandboxes.prepare(needs))
        tree = EditedTree(tree, {p: file for p, file in generated.items() if tree.get(p) is None})
        runner = Pytest(tests)
        with self._sandboxes.sandbox(needs, tree, limits) as (sandbox, _):
            grading = GradingSandbox(sandbox, {}, limits.test_timeout_s)
            return runner.run(grading, runner.select(tree, tests), _CANARY, keep_going=keep_going)

    def _task(
        self, commit: Commit, change: _Change, visible: Edits, held_out: Edits
    ) -> tuple[Mapping[str, Any], Files]:
        workspace = EditedTree(change.start, visible)
        command = shlex.join(Pytest(change.tests).visible_command(workspace))
        files = {
            "prompt.md": f"{commit.message}\n\nMake that change, and keep the project's other "
            f"tests passing. These cover part of it, and should pass when you are done:"
            f"\n\n    {command}\n",
            **under("workspace", {path: workspace.get(path) for path in workspace.paths()}),
            **under("oracle", held_out),
            **under("solution", change.fix),
        }
        if self._recipe.dockerfile:
            files["environment/Dockerfile"] = self._recipe.dockerfile.read_text("utf-8-sig")
        keys = {
            "title": commit.subject,
            "sources": ["."],
            "visible": change.tests,
            "delete": [path for path, file in change.fix.items() if file is None],
            "setup": self._recipe.setup,
            "image": self._recipe.image,
            "dockerfile": self._recipe.dockerfile and "environment/Dockerfile",
        }
        return keys, files


def _read_change(commit: Commit, history: History) -> _Change:
    if commit.parent is None:
        raise _Dropped("has no parent to start from")
    parent, edits = history.tree(commit.parent), history.edits(commit.parent, commit.id)
    tests = Pytest().named_as_tests(path for path, file in edits.items() if file)
    test_side = {}
    if tests:  # Telling tests from the product takes reading all of it.
        before, after = Layout(parent), Layout(history.tree(commit.id))
        test_side = {p: file for p, file in edits.items() if (after if file else before).is_test(p)}
    tests = [path for path in tests if path in test_side]
    code = [path for path in edits if path.endswith(".py") and path not in test_side]
    if not code:
        raise _Dropped("changes no Python source")
    if not tests:
        raise _Dropped("changes no pytest file")
    if len(edits) > MAX_CHANGED_FILES:
        raise _Dropped(f"changes more than {MAX_CHANGED_FILES} files")
    edited = []
    for path in tests:
        old = functions_in(path, parent.get(path))
        new = functions_in(path, edits[path])
        edited += [name for name, text in new.items() if old.get(name) != text]
    tops = {path.partition("/")[0] for path in code}
    fix = {
        p: file for p, file in edits.items() if p.partition("/")[0] in tops and p not in test_side
    }
    return _Change(EditedTree(parent, test_side), tests, edited, fix)


def _first_error(output: str) -> str:
    found = re.search(r"(?m)(?:^E |: error: )(.*)", output)
    return found[1].strip()[:200] if found else ""
