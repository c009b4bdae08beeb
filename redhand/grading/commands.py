"""How a task's tests are found and started."""

import re
from collections.abc import Iterable
from posixpath import basename

from redhand.model import Runner, Task, Tree
from redhand.paths import is_test_side, matches
from redhand.sandbox.contract import Needs
from redhand.shadow import read_folder
from redhand.taskfile import load_cases

_SUFFIXES = {Runner.PYTEST: (".py",), Runner.NODE: (".js", ".cjs", ".mjs")}
_PYTEST_CONFIGS = {  # In pytest's order, each with the text that makes it one.
    "pytest.toml": b"",
    ".pytest.toml": b"",
    "pytest.ini": b"",
    ".pytest.ini": b"",
    "pyproject.toml": b"[tool.pytest",
    "tox.ini": b"[pytest]",
    "setup.cfg": b"[tool:pytest]",
}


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
    paths = [as_argument(path) for path in visible_tests(task, tree) or task.visible]
    if task.runner is Runner.NODE:
        return ["node", "--test", *paths]
    return ["python3", "-m", "pytest", "-q", "-p", "no:cacheprovider", *_src_layout(tree), *paths]


def visible_tests(task: Task, tree: Tree) -> list[str]:
    """pytest is given folders as they are; Node's versions disagree on what a folder means."""
    found: list[str] = []
    for pattern in task.visible:
        paths = sorted(path for path in tree.paths() if matches(path, [pattern]))
        is_folder = pattern == "." or any(path.startswith(f"{pattern}/") for path in paths)
        if task.runner is Runner.PYTEST and is_folder:
            found.append(pattern)
        else:
            found += named_as_tests(task.runner, paths) or _code(task.runner, paths)
    return list(dict.fromkeys(found))


def named_as_tests(runner: Runner, paths: Iterable[str]) -> list[str]:
    return [path for path in _code(runner, paths) if is_test_side(basename(path))]


def pytest_config(tree: Tree) -> bytes | None:
    """The text of the file that configures pytest at the root."""
    for name, marker in _PYTEST_CONFIGS.items():
        if (file := tree.get(name)) and marker in file.data:
            return file.data
    return None


def pytest_import_options(tree: Tree) -> list[str]:
    """What decides how tests import, which is all that the clean room keeps of `addopts`."""
    mode = re.search(rb"--import-mode\W+(importlib|append)", pytest_config(tree) or b"")
    return [*_src_layout(tree), *([f"--import-mode={mode[1].decode()}"] if mode else [])]


def as_argument(path: str) -> str:
    return f"./{path}" if path.startswith(("-", "@")) else path


def _calls_pytest(task: Task) -> bool:
    files = read_folder(task.oracle).files
    in_script = any(b"pytest" in file.data for path, file in files.items() if path.endswith(".sh"))
    return in_script or "pytest" in f"{task.command} {task.oracle_command}"


def _code(runner: Runner, paths: Iterable[str]) -> list[str]:
    suffixes = _SUFFIXES.get(runner, ())
    return [path for path in paths if path.endswith(suffixes) and basename(path) != "conftest.py"]


def _src_layout(tree: Tree) -> list[str]:
    """Such a project counts on being installed, but an installed copy would miss the edits."""
    has_src = any(path.startswith("src/") and path.endswith(".py") for path in tree.paths())
    configured = b"pythonpath" in (pytest_config(tree) or b"")
    return ["-o", "pythonpath=src"] if has_src and not configured else []
