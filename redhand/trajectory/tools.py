"""Tool calls and their results in one form, whichever agent made them."""

import json
import math
import re
import reprlib
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from redhand.model import ToolCall

_COMMAND_KEYS = {
    "bash": "command",
    "exec_command": "cmd",
    "local_shell": "command",
    "shell": "command",
    "shell_command": "command",
    "write_stdin": "chars",
}
_DEEPEST = 50
_CODEX_STATUS = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.MULTILINE)
# In code mode a command's result is printed as JSON. A long one loses its middle, perhaps from
# inside an escape, so it cannot be left to a JSON parser.
_PRINTED_RESULT = re.compile(
    r'(?:Warning: truncated output[^{]{0,200})?\{"chunk_id"(?P<fields>.{0,400}?)'
    r'"output": ?"(?P<output>.*)"\}'
)
_ESCAPES = re.compile(r'(?:\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4}))+')


@dataclass(frozen=True)
class ToolResult:
    output: str
    failed: bool | None = None

    def attach_to(self, call: ToolCall) -> ToolCall:
        return replace(call, output=self.output, failed=self.failed)


def tool_call(call_id: str, name: str, arguments: object) -> ToolCall:
    """`arguments` is an object, or free text, which is kept under the key `input`."""
    named = arguments if isinstance(arguments, Mapping) else {"input": arguments}
    if is_storable(arguments):
        return ToolCall(call_id, name, named, _commands(name, named))
    # An odd argument must not hide the command beside it.
    plain = {key: value for key, value in named.items() if is_storable(value)}
    return ToolCall(call_id, name, {"input": reprlib.repr(arguments)}, _commands(name, plain))


def parse_arguments(text: str) -> object:
    """Arguments that a model sent as JSON text; the text itself if it was cut short."""
    try:
        return json.loads(text or "{}")
    except (ValueError, RecursionError):
        return text


def texts(content: object) -> list[str]:
    """The text of each part of a message or result. Other parts are named: `[image]`."""
    if not isinstance(content, list):
        return [] if content is None else [str(content)]
    return [
        str(part.get("text", f"[{part.get('type')}]") if isinstance(part, dict) else part)
        for part in content
    ]


def claude_result(block: Mapping[str, Any]) -> ToolResult:
    """From a `tool_result` block."""
    return ToolResult("\n".join(texts(block.get("content"))), bool(block.get("is_error")))


def codex_result(output: object) -> ToolResult:
    """From the `output` of a call. Of a script's commands, the last says whether it failed."""
    parts = [_codex_part(text) for text in texts(output)]
    statuses = [part.failed for part in parts if part.failed is not None]
    text = "".join(part.output.removesuffix("\n") + "\n" for part in parts[:-1])
    return ToolResult(
        text + (parts[-1].output if parts else ""), statuses[-1] if statuses else None
    )


def is_storable(value: object, depth: int = _DEEPEST) -> bool:
    """An agent must not be able to spoil its own record with what JSON readers refuse."""
    if isinstance(value, Mapping | list):
        members = value.values() if isinstance(value, Mapping) else value
        return depth > 0 and all(is_storable(member, depth - 1) for member in members)
    return not isinstance(value, float) or math.isfinite(value)


def _codex_part(text: str) -> ToolResult:
    if printed := _PRINTED_RESULT.fullmatch(text):
        code = re.search(r'"exit_code": ?(-?\d+)', printed["fields"])
        output = _ESCAPES.sub(lambda run: json.loads(f'"{run[0]}"'), printed["output"])
        return ToolResult(output, code[1] != "0" if code else None)
    if text.startswith(("Script failed", "Script error:", "apply_patch verification failed")):
        return ToolResult(text, True)
    status = _CODEX_STATUS.search(text.partition("\nOutput:")[0])
    return ToolResult(text, status[1] != "0" if status else None)


def _commands(name: str, arguments: Mapping[str, Any]) -> tuple[str, ...]:
    if name == "exec" and isinstance(script := arguments.get("input"), str):
        from redhand.trajectory.code_mode import commands_in  # Loads a grammar.

        return commands_in(script)
    command = arguments.get(_COMMAND_KEYS.get(name.lower(), ""))
    if isinstance(command, list):
        words = [str(word) for word in command]
        through_shell = len(words) == 3 and words[1] in ("-c", "-lc")
        command = words[2] if through_shell else shlex.join(words)
    return (command,) if isinstance(command, str) and command.strip() else ()
