"""Read task folders. docs/tasks.md describes the format."""

from redhand.taskfile.cases import Case, load_cases
from redhand.taskfile.finding import bundled_blockers, find_tasks, is_bundled
from redhand.taskfile.loading import load_task

__all__ = ["Case", "bundled_blockers", "find_tasks", "is_bundled", "load_cases", "load_task"]
