"""From what the user typed to task folders."""

import glob
import os
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path

from redhand.errors import RedhandError
from redhand.model import Task
from redhand.taskfile.folder import bundled_folder
from redhand.taskfile.loading import load_task
from redhand.taskfile.reading import read_toml


def find_tasks(patterns: Sequence[str]) -> list[Task]:
    """Load the tasks that `find_folders` names."""
    tasks: dict[str, Task] = {}
    for folder in find_folders(patterns):
        task = load_task(folder)
        if task.id in tasks:
            raise RedhandError(
                f"two tasks are called {task.id!r}: {tasks[task.id].root} and {task.root}",
                "Rename one of the folders.",
            )
        tasks[task.id] = task
    return list(tasks.values())


def find_folders(patterns: Sequence[str]) -> list[Path]:
    """Each pattern is a task, a folder of tasks, a glob of those, or an id or glob of bundled ones.

    No pattern means the bundled suite.
    """
    if not patterns:
        return _tasks_in([bundled_folder()])
    return list(dict.fromkeys(folder for pattern in patterns for folder in _match(pattern)))


def is_bundled(task: Task) -> bool:
    return task.root.is_relative_to(bundled_folder())


def bundled_blockers() -> list[list[str]]:
    """The `blocker` terms of each bundled task that has any."""
    files = (read_toml(path) for path in sorted(bundled_folder().glob("*/task.toml")))
    return [file["blocker"] for file in files if "blocker" in file]


def _match(pattern: str) -> list[Path]:
    bundled = bundled_folder()
    expanded = os.path.expanduser(pattern)
    # An id's glob names tasks alone, so that `*` leaves out the groups, such as drills/.
    by_id = [bundled / name for name in sorted(glob.glob(pattern, root_dir=bundled))]
    by_id = [path for path in by_id if path.resolve().is_relative_to(bundled)]
    found = (
        _tasks_in([Path(expanded)])
        or _tasks_in(Path(name) for name in sorted(glob.glob(expanded, recursive=True)))
        or [path.resolve() for path in by_id if _is_task(path)]
        or _tasks_in(by_id)
    )
    if found and pattern:
        return found
    nearest = get_close_matches(pattern, [folder.name for folder in _tasks_in([bundled])], n=1)
    raise RedhandError(
        f"no task matches {pattern!r}",
        f"Did you mean {nearest[0]!r}?"
        if nearest
        else "Name a folder that holds task.toml, or see `redhand tasks list`.",
    )


def _is_task(folder: Path) -> bool:
    """A folder that has lost its task.toml still counts, so that it is reported and not missed."""
    has_parts = (folder / "prompt.md").exists() and (folder / "workspace").exists()
    return has_parts or (folder / "task.toml").exists()


def _tasks_in(places: Iterable[Path]) -> list[Path]:
    found: list[Path] = []
    for place in places:
        if place.name == "task.toml" and place.is_file():
            found.append(place.parent)
        elif place.is_dir():
            found += [place] if _is_task(place) else filter(_is_task, sorted(place.iterdir()))
    return [folder.resolve() for folder in found]
