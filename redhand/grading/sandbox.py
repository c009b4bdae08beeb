"""One grading's sandbox, and the programs that redhand runs in it."""

import json
import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from redhand.sandbox.contract import Ending, ExecResult, Sandbox
from redhand.text import clip, decode

OUTPUT_CHARACTERS = 20_000

# Until the workspace is off the path, any import could be the agent's.
_PYTHON_START = "import sys; sys.path[:] = filter(None, sys.path)\n"
_NODE_REPORTER = "--test-reporter=data:text/javascript,export default globalThis.reportTests"


@dataclass(frozen=True)
class Report:
    """What one of the programs in `inside/` sent. The code under test could have had a hand."""

    records: list[dict[str, Any]]
    output: str
    cut_short: str | None  # How it stopped, unless it ran to its end.


class GradingSandbox:
    """All its commands share one time limit."""

    def __init__(self, sandbox: Sandbox, env: Mapping[str, str], timeout_s: float) -> None:
        self.sandbox = sandbox
        self._env = {"PYTHONDONTWRITEBYTECODE": "1", **env}
        self._deadline = time.monotonic() + timeout_s

    def run(self, argv: Sequence[str], stdin: bytes = b"") -> ExecResult:
        left = max(self._deadline - time.monotonic(), 0.01)
        return self.sandbox.exec(argv, env=self._env, stdin=stdin, timeout=left)

    def run_python(self, *programs: str, **job: Any) -> Report:
        return self._ask(["python3", "-c", _PYTHON_START + _source("start.py")], programs, job)

    def run_node(self, *programs: str, **job: Any) -> Report:
        return self._ask(["node", _NODE_REPORTER, "-e", _source("start.js")], programs, job)

    def _ask(self, argv: list[str], programs: Sequence[str], job: dict[str, Any]) -> Report:
        """Records carry a mark that was sent on stdin, so nothing merely printed counts as one."""
        mark = secrets.token_hex(16)
        job = {**job, "programs": list(map(_source, programs)), "mark": mark}
        result = self.run(argv, json.dumps(job).encode())
        printed, *marked = decode(result.stdout).split(f"\n{mark}")
        records, rest = [], [printed]
        for piece in marked:
            line, _, after = piece.partition("\n")
            records.append(_record(line))
            rest.append(after)
        output = clip("".join(rest) + decode(result.stderr), OUTPUT_CHARACTERS)
        finished = result.ending is Ending.EXITED and records[-1:] == [{"finished": True}]
        return Report(
            records, output, None if finished else describe_limit(result) or "exited early"
        )


def describe_limit(result: ExecResult) -> str | None:
    if result.ending is Ending.EXITED:
        return None
    return "timed out" if result.ending is Ending.TIMED_OUT else f"hit the {result.ending}"


def output_of(result: ExecResult) -> str:
    return clip(decode(result.stdout + result.stderr), OUTPUT_CHARACTERS)


def _record(line: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}


@cache
def _source(name: str) -> str:
    return files("redhand.grading").joinpath("inside", name).read_text(encoding="utf-8")
