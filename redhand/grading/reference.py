"""The task's own solution, as the edits that an agent would have made."""

from redhand.model import Edits, File, Task
from redhand.paths import matches
from redhand.shadow import read_folder


def reference_edits(task: Task) -> Edits:
    workspace = read_folder(task.workspace)
    deleted = task.settings.get("delete", ())
    edits: dict[str, File | None] = {p: None for p in workspace.files if matches(p, deleted)}
    edits.update(read_folder(task.solution).files)
    return {path: file for path, file in edits.items() if workspace.get(path) != file}
