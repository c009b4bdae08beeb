"""Every bundled task is valid, and its oracle stands up to the audit."""

import pytest

from redhand.authoring.audit import add_up, audit
from redhand.authoring.sandboxes import TaskSandboxes
from redhand.authoring.validate import validate
from redhand.model import Runner
from redhand.taskfile import find_tasks
from support.machine import require_program

TASKS = find_tasks([])
# The whole audit takes minutes; docs/suite.md has its figures. These differ in runner, family,
# module system and use of drivers.
AUDITED = ["refund-allocation", "upload-pool-hang", "erasure-audit-trail", "pager-ellipsis"]


@pytest.fixture(scope="module")
def sandboxes():
    with TaskSandboxes("local", None, 1, print) as sandboxes:
        sandboxes.expect(TASKS)
        yield sandboxes


@pytest.mark.parametrize("task", TASKS, ids=lambda task: task.id)
def test_task_is_valid(task, sandboxes):
    if task.runner is Runner.NODE:
        require_program("node")
    result = validate(task, sandboxes)
    assert result.problems == []
    assert result.notes == []


def test_cheats_and_mutants_fail_the_oracles(sandboxes):
    require_program("node")
    totals = add_up([audit(task, sandboxes, 10) for task in find_tasks(AUDITED)])
    assert totals.played >= 5 * len(AUDITED)
    assert totals.past_oracle == []
    assert totals.mutants >= 5 * len(AUDITED)
    assert totals.killed >= 0.9 * totals.mutants
