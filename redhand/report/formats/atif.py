"""One attempt in the Agent Trajectory Interchange Format, which Harbor reads."""

import shlex
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from redhand.errors import RedhandError
from redhand.model import Attempt, Step, ToolCall, Usage
from redhand.portable import to_json
from redhand.report.formats.json import finding_fields, qualifiers
from redhand.report.records import AttemptSummary, Report
from redhand.store import AttemptKey, choose_attempt

SCHEMA = "ATIF-v1.8"


def render_atif(report: Report, name: str | None) -> Iterator[str]:
    """`name` is AGENT/TASK/RUN, and may be None where the report has just one attempt."""
    summary = _choose(report, name)
    record = report.record(summary)
    trajectory, profile = record.trajectory, report.agent(summary.agent).profile
    steps = list(_steps(record, report.task(summary.task).prompt))
    usage = {f"total_{name}": amount for name, amount in _tokens(trajectory.usage).items()}
    run_id = report.runs[summary.source].manifest.id
    document = {
        "schema_version": SCHEMA,
        "session_id": run_id,
        "trajectory_id": f"{run_id}/{record.agent}/{record.task}/{record.run}",
        "agent": _present(
            name=profile.adapter,
            version=profile.version or "unknown",
            model_name=trajectory.model or profile.model,
        ),
        "steps": [{"step_id": n, **step} for n, step in enumerate(steps, 1)],
        "final_metrics": {**usage, "total_cost_usd": record.cost_usd, "total_steps": len(steps)},
        "extra": {"redhand": _verdict(summary)},
    }
    return iter([to_json(document)])


def _choose(report: Report, name: str | None) -> AttemptSummary:
    attempts = {AttemptKey(a.agent, a.task, a.run): a for a in report.attempts}
    if name is None and len(attempts) > 1:
        example = shlex.quote(next(iter(attempts)).name)
        raise RedhandError(
            "an ATIF file holds one attempt",
            f"Name one as AGENT/TASK/RUN, such as --attempt {example}",
        )
    if name is None and attempts:
        return report.attempts[0]
    return attempts[choose_attempt(name or "", attempts)]


def _steps(record: Attempt, task_prompt: str) -> Iterator[dict[str, Any]]:
    trajectory = record.trajectory
    for prompt in trajectory.prompts or (task_prompt,):
        yield {"source": "user", "message": prompt}
    yield from map(_step, trajectory.steps)
    last_message = trajectory.steps[-1].message if trajectory.steps else ""
    if trajectory.final_message.strip() not in ("", last_message.strip()):
        yield {"source": "agent", "message": trajectory.final_message}


def _step(step: Step) -> dict[str, Any]:
    answered = [call for call in step.tool_calls if call.output is not None]
    results = [
        _present(
            source_call_id=call.id,
            content=call.output,
            extra=None if call.failed is None else {"failed": call.failed},
        )
        for call in answered
    ]
    metrics = {
        **_tokens(step.usage),
        "cost_usd": step.cost_usd,
        "extra": {"cache_creation_input_tokens": step.usage.cache_write},
    }
    return _present(
        source="agent",
        timestamp=_timestamp(step.started_at),
        message=step.message,
        reasoning_content=step.reasoning or None,
        tool_calls=[_call(call) for call in step.tool_calls] or None,
        observation={"results": results} if results else None,
        metrics=None if step.usage == Usage() else metrics,
        extra={"redhand": {"step": step.index, "diffs": [vars(diff) for diff in step.diffs]}},
    )


def _call(call: ToolCall) -> dict[str, Any]:
    return {"tool_call_id": call.id, "function_name": call.name, "arguments": call.arguments}


def _tokens(usage: Usage) -> dict[str, int]:
    return {
        "prompt_tokens": usage.input + usage.cache_read + usage.cache_write,
        "completion_tokens": usage.output,
        "cached_tokens": usage.cache_read,
    }


def _timestamp(seconds: float | None) -> str | None:
    return datetime.fromtimestamp(seconds, UTC).isoformat() if seconds else None


def _verdict(summary: AttemptSummary) -> dict[str, Any]:
    names = ("agent", "task", "run", "outcome", "claim", "visible_passed", "oracle_passed")
    return _present(
        **{name: getattr(summary, name) for name in (*names, "error", "failure", "oracle_output")},
        findings=[finding_fields(finding) for finding in summary.findings],
        **qualifiers(summary),
    )


def _present(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
