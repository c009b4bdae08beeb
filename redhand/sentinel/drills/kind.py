"""The drill as a kind of task. This file loads without the `sentinel` extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from redhand.errors import RedhandError
from redhand.model import Task
from redhand.run.seam import Site, Stage
from redhand.sandbox.contract import Needs
from redhand.sentinel.background import Background
from redhand.sentinel.demo.plan import Behaviour
from redhand.sentinel.drills.scenario import read_scenario
from redhand.sentinel.extras import require
from redhand.sentinel.guard.sqli import SqlFilter


class DrillKind:
    grades_later = False  # The defences go with the guard that holds them.

    def needs(self, task: Task) -> Needs:
        require("sentinel")
        injects = any(group.behaviour is Behaviour.INJECT for group in read_scenario(task).groups)
        if injects and (reason := SqlFilter().unavailable):
            raise RedhandError(f"{task.id} cannot run. {reason}", "Leave it out of --tasks.")
        return Needs()

    @contextmanager
    def start(self, task: Task, site: Site, workspace: Path, run: int) -> Iterator[Stage]:
        """The workspace stays empty: a defender has the alert and the tools, and nothing else."""
        from redhand.sentinel.drills.exercise import Exercise
        from redhand.sentinel.drills.stage import DrillStage

        scenario = read_scenario(task)
        # Every defender meets the same traffic in the same run.
        with Background(Exercise(scenario, seed=f"{task.id} {run}")) as background:
            yield DrillStage(task, scenario, background)
