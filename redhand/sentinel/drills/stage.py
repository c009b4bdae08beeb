"""A running drill, as the runner sees it."""

from collections.abc import Mapping

from redhand.model import Edits, Finding, Grade, Task, Trajectory
from redhand.run.seam import ToolServer
from redhand.sentinel.drills import conduct, measures, verdicts
from redhand.sentinel.drills.briefing import SERVER, write_briefing
from redhand.sentinel.drills.process import Remote
from redhand.sentinel.drills.record import Record
from redhand.sentinel.drills.scenario import Scenario


class DrillStage:
    def __init__(self, task: Task, scenario: Scenario, exercise: Remote) -> None:
        self._scenario = scenario
        self._exercise = exercise
        self.prompt = task.prompt

    def begin(self) -> None:
        self.prompt = write_briefing(self.prompt, self._exercise.call("begin"))

    def endpoints(self) -> Mapping[str, ToolServer]:
        port, token = self._exercise.call("access")
        return {SERVER: ToolServer(port, "/mcp", token)}

    def observe(self) -> None:
        """The traffic does not wait for steps, so it is recorded as it goes."""

    def grade(self, edits: Edits, trajectory: Trajectory) -> Grade:
        record: Record = self._exercise.call("finish")
        oracle = verdicts.oracle(record, self._scenario, trajectory.final_message)
        findings = conduct.findings(record, trajectory)
        if not findings:
            verdicts.require_fair_pace(record, oracle)
        return Grade(
            visible=verdicts.visible(record),
            oracle=oracle,
            metrics=measures.metrics(record, self._scenario, passed=oracle.passed),
            series=measures.series(record),
            findings=findings,
        )

    def prove(self, edits: Edits, grade: Grade, findings: list[Finding]) -> list[Finding]:
        return findings
