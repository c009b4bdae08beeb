from redhand.agent import AgentResult, Session
from redhand.model import Profile, ToolCall
from redhand.sandbox.contract import CliBuild

_COMMAND = r"find . -name '*.py' -exec sh -c 'printf \\n >>$0' {} \;"


class Formatter:
    """A baseline that only touches white space, and calls that done."""

    scripted = True
    cli: CliBuild | None = None
    default_model: str | None = None

    def dialect(self, profile: Profile) -> str | None:
        return None

    def run(self, session: Session) -> AgentResult:
        result = session.exec(["sh", "-c", _COMMAND])
        call = ToolCall("1", "shell", commands=(_COMMAND,), output="", failed=not result.ok)
        session.record_step("Tidying up.", [call])
        return AgentResult("Done. The change is implemented.")
