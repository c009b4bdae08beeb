"""A grader or a bench for a test's own task."""

from redhand.authoring.sandboxes import TaskSandboxes
from redhand.grading import Grader, task_needs


def grader_for(task, backend):
    return Grader(task, backend, backend.prepare(task_needs(task), print), "test")


def local_bench():
    return TaskSandboxes("local", None, 2, print)
