"""Read the log of an agent that ran without the gateway. The format is told from the content."""

import json
from pathlib import Path

from redhand.errors import RedhandError
from redhand.trajectory.logs import atif, claude, codex
from redhand.trajectory.logs.draft import Draft, Event, Log, string, table, tables

__all__ = ["Log", "read_log"]

MAX_LOG_BYTES = 256_000_000


def read_log(path: Path) -> Log:
    events, unreadable = _events(_text(path))
    if len(events) == 1 and atif.is_atif(events[0]):
        draft = atif.read_atif(events[0])
    elif any(map(codex.is_rollout, events)):
        draft = codex.read_rollout(events)
    elif any(map(codex.is_stream, events)):
        draft = codex.read_stream(events)
    elif any(map(claude.is_claude, events)):
        draft = _read_with_subagents(path, events)
    else:
        state = "in no log format that redhand knows" if events or unreadable else "empty"
        raise RedhandError(
            f"{path} is {state}",
            "Give a Claude Code or Codex log (stream or session file), or an ATIF file.",
        )
    if unreadable:
        draft.gaps.append(_not_json(unreadable))
    return draft.finish()


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > MAX_LOG_BYTES
            data = b"" if too_large else file.read(MAX_LOG_BYTES + 1)
    except OSError as error:
        raise RedhandError(
            f"cannot read the log {path}: {error.strerror}", "Check the path."
        ) from error
    if too_large or len(data) > MAX_LOG_BYTES:
        raise RedhandError(f"{path} is larger than {MAX_LOG_BYTES:,} bytes", "Give a part of it.")
    return data.decode(json.detect_encoding(data), "replace")


def _events(text: str) -> tuple[list[Event], list[int]]:
    """The objects in a JSON document or in JSON lines, and the lines that hold none."""
    whole = _parse(text)
    if isinstance(whole, dict | list):
        return tables(whole if isinstance(whole, list) else [whole]), []
    lines = [(n, _parse(line)) for n, line in enumerate(text.split("\n"), start=1) if line.strip()]
    return tables([value for _, value in lines]), [n for n, value in lines if not table(value)]


def _parse(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _read_with_subagents(path: Path, events: list[Event]) -> Draft:
    """On disk, Claude Code keeps each sub-agent's events in a file of its own."""
    files = sorted((path.parent / path.stem / "subagents").glob("agent-*.jsonl"))
    read = {file.name: _events(_text(file)) for file in files if file.is_file()}
    delegated = [event for own, _ in read.values() for event in own]
    if delegated:
        events = sorted([*events, *delegated], key=lambda event: string(event.get("timestamp")))
    draft = claude.read_claude(events)
    draft.gaps += [f"{name} has {_not_json(lines)}" for name, (_, lines) in read.items() if lines]
    return draft


def _not_json(lines: list[int]) -> str:
    return f"lines that are not JSON: {len(lines):,}, from line {lines[0]}"
