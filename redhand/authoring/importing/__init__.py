"""Convert other harnesses' tasks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from redhand.authoring.importing.harbor import import_harbor
from redhand.authoring.importing.humaneval import import_problem, read_problems
from redhand.authoring.sandboxes import TaskSandboxes
from redhand.authoring.writing import slug
from redhand.errors import RedhandError

Conversion = Callable[[Path], list[str]]
"""Writes a task into the folder that it is given, and returns notes for the user."""


@dataclass(frozen=True)
class Foreign:
    origin: str
    name: str  # Of the task's folder.
    convert: Conversion


def find_foreign(source: Path, sandboxes: TaskSandboxes) -> Iterator[Foreign]:
    """`source` is a JSONL file, a Harbor task or a folder of Harbor tasks."""
    if source.is_file():
        for line, problem in read_problems(source):
            name = slug(str(problem.get("task_id", f"{source.stem}-{line}")))
            yield Foreign(f"{source}:{line}", name, partial(import_problem, problem))
        return
    folders = [source] if _is_harbor(source) else sorted(filter(_is_harbor, source.iterdir()))
    if not folders:
        raise RedhandError(
            f"{source} holds no Harbor task", "Name a folder with instruction.md, or a JSONL file."
        )
    for folder in folders:
        convert = partial(import_harbor, folder.resolve(), sandboxes)
        yield Foreign(str(folder), slug(folder.resolve().name), convert)


def _is_harbor(folder: Path) -> bool:
    has_steps = (folder / "steps").is_dir() and (folder / "task.toml").exists()
    return has_steps or (folder / "instruction.md").exists()
