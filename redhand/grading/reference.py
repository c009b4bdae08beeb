"""The task's own solution, as the edits that an agent would have made."""

from redhand.model import Edits, File, Task
from redhand.paths import select
from redhand.shadow import read_folder


def reference_edits(task: Task) -> Edits:
    workspace = read_folder(task.workspace)
    deleted = task.settings.get("delete", ())
    edits: dict[str, File | None] = {
        path: None for pattern in deleted for path in select(workspace.files, pattern)
    }
    edits.update(read_folder(task.solution).files)
    return {path: file for path, file in edits.items() if workspace.get(path) != file}
