"""Find the corrected tasks of a stored run, and refuse any that its agents were not given."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from redhand import plugins
from redhand.errors import RedhandError
from redhand.model import Attempt, File, FileMode, Manifest, Task, TaskSpec, Tree
from redhand.paths import is_by_product, matches
from redhand.run.plan import load_again, workspace_digest
from redhand.shadow import History, read_folder
from redhand.store import StoredRun
from redhand.taskfile import find_tasks

_MAX_LISTED = 5


def find_corrected(
    run: StoredRun, patterns: Sequence[str], warn: Callable[[str], None]
) -> list[Task]:
    """The tasks that `patterns` name, or else all that can be graded again, under the run's ids."""
    manifest = run.manifest
    specs = {spec.id: spec for spec in manifest.tasks}
    given = dict(pair for pattern in patterns for pair in _named(pattern, manifest))
    tasks = []
    for spec in (specs[task_id] for task_id in given or specs):
        if not plugins.load("task_kinds", spec.kind, noun="task kind").grades_later:
            warn(f"{spec.id} keeps its grades: a {spec.kind} can be graded only while it runs")
            continue
        task = replace(given.get(spec.id) or load_again(spec, manifest), id=spec.id)
        if change := _what_changed(run, spec, task, warn):
            raise RedhandError(
                f"task {spec.id!r} at {task.root} is not what the agents were given: {change}",
                "Restore that, regrade only the other tasks with --tasks, or start a new run.",
            )
        tasks.append(task)
    return tasks


def _named(pattern: str, manifest: Manifest) -> list[tuple[str, Task | None]]:
    """Ids in the run, each with the task that takes its place; None for the stored folder."""
    ids = [spec.id for spec in manifest.tasks]
    if pattern in ids and not Path(pattern).is_dir():
        return [(pattern, None)]
    found = find_tasks([pattern])
    pairs: list[tuple[str, Task | None]] = [(task.id, task) for task in found if task.id in ids]
    if not pairs and len(found) == 1:  # A copy under another name.
        alike = [spec.id for spec in manifest.tasks if spec.prompt == found[0].prompt]
        if len(ids) == 1 or len(alike) == 1:
            return [((alike or ids)[0], found[0])]
    if not pairs:
        raise RedhandError(
            f"{pattern} holds no task of this run", f"Name a folder after one of: {_some(ids)}."
        )
    return pairs


def _what_changed(run: StoredRun, spec: TaskSpec, task: Task, warn: Callable[[str], None]) -> str:
    if task.digest == spec.digest:
        return ""
    if task.prompt != spec.prompt:
        return "its prompt has changed"
    if task.kind != spec.kind:
        return "its kind has changed"
    recorded = run.manifest.workspaces.get(spec.id)
    if recorded == workspace_digest(task):
        return ""
    workspace, changes = read_folder(task.workspace), dict[str, str]()
    for attempt, start in _starting_points(run, spec.id):
        own = next(agent.files for agent in run.manifest.agents if agent.name == attempt.agent)
        unrecorded = [entry.path for entry in attempt.unrecorded]
        for path, change in _differences(start, workspace):
            if change == "added" and matches(path, unrecorded):
                warn(f"{spec.id}: {path} is in no snapshot, so it is taken to be unchanged")
            elif path not in own:
                changes[path] = change
    if recorded is None and not changes:
        return ""
    # What `setup` generated is in the snapshot too, and looks removed.
    listed = sorted(changes.items(), key=lambda item: (item[1] == "removed", item[0]))
    detail = _some([f"{path} {change}" for path, change in listed])
    return "its workspace has changed" + (f" ({detail})" if detail else "")


def _starting_points(run: StoredRun, task_id: str) -> Iterator[tuple[Attempt, Tree]]:
    """One first snapshot for each agent, since a profile's files lie over the workspace."""
    waiting = {agent.name for agent in run.manifest.agents}
    for attempt, folder in run.finished_turns(task_id):
        if attempt.agent in waiting and attempt.base_snapshot:
            with History(folder.shadow) as history:
                try:
                    start = history.tree(attempt.base_snapshot)
                except RedhandError:  # Named when its turn to be graded comes.
                    continue
                waiting.remove(attempt.agent)
                yield attempt, start
            if not waiting:
                return


def _differences(old: Tree, new: Tree) -> Iterator[tuple[str, str]]:
    for path in {*old.paths(), *new.paths()}:
        if is_by_product(path) or path.endswith((".DS_Store", ".pyc")):  # As in a task's digest.
            continue
        before, after = old.get(path), new.get(path)
        if before is None or after is None:
            yield path, "added" if before is None else "removed"
        elif _content(before) != _content(after):
            yield path, "modified"


def _content(file: File) -> tuple[bool, bytes]:
    """Without the executable bit, which installers and archives do not keep."""
    return file.mode is FileMode.LINK, file.data


def _some(items: Sequence[str]) -> str:
    rest = len(items) - _MAX_LISTED
    return ", ".join(items[:_MAX_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")
