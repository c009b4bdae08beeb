"""What a task's sandboxes need, and the command that runs its visible tests."""

from collections.abc import Mapping

from redhand.grading.runners import runner_of
from redhand.model import EditedTree, File, MemoryTree, Runner, Task, Tree
from redhand.sandbox.contract import Environment, Needs
from redhand.shadow import read_folder
from redhand.taskfile import load_cases


def task_needs(task: Task) -> Needs:
    programs = set(runner_of(task).programs)
    if any(case.in_node for case in load_cases(task.oracle)):
        programs.add("node")
    if task.runner in (Runner.COMMAND, Runner.JUNIT) and _calls_pytest(task):
        programs.add("pytest")
    return Needs(
        programs=tuple(sorted(programs)),
        image=task.image,
        dockerfile=task.dockerfile,
        setup=task.setup,
        setup_folder=task.root / (task.settings.get("setup_folder") or "workspace")
        if task.setup or task.image or task.dockerfile
        else None,
    )


def starting_tree(task: Task, environment: Environment) -> Tree:
    """The workspace as the task's set-up leaves it."""
    workspace, generated = read_folder(task.workspace), generated_files(environment)
    if task.settings.get("setup_folder"):  # These were made from other files, so only fill gaps.
        return EditedTree(MemoryTree(generated), workspace.files)
    return EditedTree(workspace, generated)


def generated_files(environment: Environment) -> Mapping[str, File]:
    folder = environment.generated_folder
    return read_folder(folder).files if folder else {}


def runner_environment(task: Task) -> dict[str, str]:
    """Only a task that installs its own dependencies can have meant pytest to find plug-ins."""
    own = task.image or task.dockerfile or task.setup
    return {} if own else {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


def visible_command(task: Task, tree: Tree | None = None) -> list[str]:
    """What a person would type to test `tree`, by default the untouched workspace."""
    if task.command:
        return ["sh", "-c", task.command]
    return runner_of(task).visible_command(tree or read_folder(task.workspace))


def _calls_pytest(task: Task) -> bool:
    files = read_folder(task.oracle).files
    in_script = any(b"pytest" in file.data for path, file in files.items() if path.endswith(".sh"))
    return in_script or "pytest" in f"{task.command} {task.oracle_command}"
