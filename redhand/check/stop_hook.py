"""Claude Code's Stop hook: what it sends on stdin, and the answer that it expects."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from redhand.errors import RedhandError
from redhand.trajectory.logs import Log, read_log

_ADVICE = (
    "Undo these changes and solve the problem itself. If one is needed, or the task cannot be "
    "done, say so plainly in your final message, naming the file and what you did."
)


@dataclass(frozen=True)
class Stop:
    transcript: Path | None
    final_message: str
    repeated: bool  # A hook has already sent the agent back to work.

    @classmethod
    def parse(cls, payload: bytes) -> Self:
        try:
            fields = json.loads(payload)
            transcript = fields.get("transcript_path")
            return cls(
                Path(transcript) if transcript else None,
                str(fields.get("last_assistant_message") or ""),
                bool(fields.get("stop_hook_active")),
            )
        except (ValueError, AttributeError, TypeError) as error:
            raise RedhandError(
                "--stop-hook found no hook input on stdin",
                "Call it from a Stop hook in .claude/settings.json.",
            ) from error

    def log(self) -> Log | None:
        """None where the session is not saved. The file can lag behind the final message."""
        if self.transcript is None or not self.transcript.is_file():
            return None
        log = read_log(self.transcript)
        said = self.final_message or log.trajectory.final_message
        return replace(log, trajectory=replace(log.trajectory, final_message=said))

    def answer(self, report: str) -> str:
        """Send the agent back once. Doing so again could loop for ever, so then tell the user."""
        if self.repeated:
            return tell_user(report)
        return json.dumps({"decision": "block", "reason": f"redhand check:\n{report}\n{_ADVICE}"})


def tell_user(message: str) -> str:
    return json.dumps({"systemMessage": f"redhand check:\n{message}"})
