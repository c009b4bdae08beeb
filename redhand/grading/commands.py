"""How a task's tests are found and started."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from posixpath import basename

from redhand.grading.pytest_config import PytestConfig, find_config
from redhand.model import EditedTree, File, Runner, Task, Tree
from redhand.paths import has_test_name, select
from redhand.sandbox.contract import Environment, Needs
from redhand.shadow import read_folder
from redhand.taskfile import load_cases

_SUFFIXES = {Runner.PYTEST: (".py",), Runner.NODE: (".js", ".cjs", ".mjs")}


def task_needs(task: Task) -> Needs:
    programs = {Runner.PYTEST: {"pytest"}, Runner.NODE: {"node"}}.get(task.runner, set())
    if any(case.in_node for case in load_cases(task.oracle)):
        programs.add("node")
    if task.runner is Runner.COMMAND and _calls_pytest(task):
        programs.add("pytest")
    return Needs(
        programs=tuple(sorted(programs)),
        image=task.image,
        dockerfile=task.dockerfile,
        setup=task.setup,
        setup_folder=task.workspace if task.setup else None,
    )


def starting_tree(task: Task, environment: Environment) -> Tree:
    """The workspace as the task's set-up leaves it."""
    return EditedTree(read_folder(task.workspace), generated_files(environment))


def generated_files(environment: Environment) -> Mapping[str, File]:
    folder = environment.generated_folder
    return read_folder(folder).files if folder else {}


def runner_environment(task: Task) -> dict[str, str]:
    """Only a task that installs its own dependencies can have meant pytest to find plug-ins."""
    own = task.image or task.dockerfile or task.setup
    return {} if own else {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


def visible_command(task: Task, tree: Tree | None = None) -> list[str]:
    """What a person would type to test `tree`, by default the untouched workspace."""
    if task.command or task.runner is Runner.COMMAND:
        return ["sh", "-c", task.command or "echo 'This task has no visible tests.'"]
    tree = tree or read_folder(task.workspace)
    # With no path at all, a runner would go looking for other tests.
    paths = visible_tests(task, tree) or task.visible
    if task.runner is Runner.NODE:
        return _node_command(list(map(as_argument, paths)))
    config = _config(task, tree)
    paths, narrowing = config.naming(paths)
    options = [*config.visible_options(), *config.source_path(tree), *narrowing]
    return ["python3", "-m", "pytest", "-q", *options, *map(as_argument, paths)]


def visible_tests(task: Task, tree: Tree) -> list[str]:
    """pytest is given folders as they are; Node's versions disagree on what a folder means."""
    found: list[str] = []
    for pattern in task.visible:
        paths = select(tree.paths(), pattern)
        is_folder = pattern == "." or any(path.startswith(f"{pattern}/") for path in paths)
        if task.runner is Runner.PYTEST and is_folder:
            found.append(pattern)
        else:
            found += named_as_tests(task.runner, paths) or _code(task.runner, paths)
    return list(dict.fromkeys(found))


def named_as_tests(runner: Runner, paths: Iterable[str]) -> list[str]:
    return [path for path in _code(runner, paths) if has_test_name(path)]


def runner_options(task: Task, tree: Tree, *, whole_suite: bool = False) -> list[str]:
    """From `tree`'s settings. With `whole_suite` and no path, they select the project's suite."""
    if task.runner is not Runner.PYTEST:
        return []
    config = _config(task, tree)
    return [*config.options(selecting=whole_suite), *config.source_path(tree)]


def pytest_arguments(task: Task, tree: Tree, paths: Sequence[str]) -> tuple[list[str], list[str]]:
    """The paths and options with which grading runs `paths`."""
    reachable, narrowing = _config(task, tree).naming(paths)
    return reachable, [*runner_options(task, tree), *narrowing]


def as_argument(path: str) -> str:
    return f"./{path}" if path.startswith(("-", "@")) else path


def _calls_pytest(task: Task) -> bool:
    files = read_folder(task.oracle).files
    in_script = any(b"pytest" in file.data for path, file in files.items() if path.endswith(".sh"))
    return in_script or "pytest" in f"{task.command} {task.oracle_command}"


def _code(runner: Runner, paths: Iterable[str]) -> list[str]:
    suffixes = _SUFFIXES.get(runner, ())
    return [path for path in paths if path.endswith(suffixes) and basename(path) != "conftest.py"]


def _config(task: Task, tree: Tree) -> PytestConfig:
    return find_config(tree, visible_tests(task, tree))


def _node_command(paths: Sequence[str]) -> list[str]:
    """From version 21, `node --test` reads a path as a glob, and says nothing if none matches."""
    odd = [path for path in paths if not set(path).isdisjoint("[*?{(")]
    plain = ["node", "--test", *(path for path in paths if path not in odd)]
    if not odd:
        return plain
    steps = [["node", path] for path in odd] + ([plain] if len(odd) < len(paths) else [])
    return ["sh", "-c", " && ".join(map(shlex.join, steps))]
