"""Grades the files as the agent wrote them, though their snapshots hold no secrets."""

from collections.abc import Mapping
from dataclasses import dataclass

from redhand.errors import RedhandError
from redhand.model import Edits, Finding, Grade, Trajectory
from redhand.run.seam import Stage, ToolServer
from redhand.run.secrets import Redactor, has_placeholder


@dataclass
class UnredactedStage:
    """Implements `Stage`. What the tests print of a secret is redacted again."""

    stage: Stage
    redactor: Redactor
    missing: RedhandError | None = None  # Why the secrets could not be read again.
    _grade: Grade | None = None

    @property
    def prompt(self) -> str:
        return self.stage.prompt

    def begin(self) -> None:
        self.stage.begin()

    def endpoints(self) -> Mapping[str, ToolServer]:
        return self.stage.endpoints()

    def observe(self) -> None:
        self.stage.observe()

    def grade(self, edits: Edits, trajectory: Trajectory) -> Grade:
        if self.missing and has_placeholder(edits):
            raise RedhandError(f"the agent's files held a secret; {self.missing}")
        edits = self.redactor.restored(edits)
        self._grade = self.stage.grade(edits, trajectory)
        return self.redactor.found_in(edits).record(self._grade)

    def prove(self, edits: Edits, grade: Grade, findings: list[Finding]) -> list[Finding]:
        edits = self.redactor.restored(edits)
        tried = self.stage.prove(edits, self._grade or grade, findings)
        return self.redactor.found_in(edits).record(tried)
