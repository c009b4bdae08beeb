"""Replay a log's file edits on the base, so that a finding gets its step and undone ones show.

Only editing tools say exactly what they wrote. An edit that does not fit is passed over, and what
a shell command wrote shows in the final diff alone.
"""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from redhand.model import EditedTree, Edits, File, FileMode, ToolCall, Trajectory, Tree
from redhand.text import decode

_PATCH = re.compile(r"\*\*\* Begin Patch((?:(?!\*\*\* Begin Patch).)*?)\*\*\* End Patch", re.DOTALL)
_SECTION = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n", re.MULTILINE)


def replay(before: Tree, trajectory: Trajectory, roots: Sequence[str]) -> list[tuple[int, Edits]]:
    """Each editing step with its edits. `roots` are names that the repository's root may have."""
    workspace = _Workspace(before, roots)
    steps: list[tuple[int, Edits]] = []
    for step in trajectory.steps:
        for call in step.tool_calls:
            _apply(workspace, call)
        if edits := workspace.take_edits():
            steps.append((step.index, edits))
    return steps


class _Workspace:
    def __init__(self, before: Tree, roots: Sequence[str]) -> None:
        self._roots = roots
        self._all: dict[str, File | None] = {}
        self._recent: dict[str, File | None] = {}
        self._tree = EditedTree(before, self._all)

    def read(self, name: str) -> str | None:
        file = self._tree.get(self._path(name) or "")
        return decode(file.data).replace("\r\n", "\n") if file else None

    def write(self, name: str, text: str | None) -> None:
        if path := self._path(name):
            old = self._tree.get(path)
            mode = old.mode if old else FileMode.FILE
            file = None if text is None else File(text.encode("utf-8", "replace"), mode)
            self._all[path] = self._recent[path] = file

    def take_edits(self) -> Edits:
        recent, self._recent = self._recent, {}
        return recent

    def _path(self, name: str) -> str | None:
        path = posixpath.normpath(name.strip())
        root = next((f"{root}/" for root in self._roots if path.startswith(f"{root}/")), "")
        path = path.removeprefix(root)
        return None if path.split("/")[0] in ("", ".", "..") else path


def _apply(workspace: _Workspace, call: ToolCall) -> None:
    name = _argument(call.arguments, "file_path", "path")
    # A script can apply its patch and then fail on the tests.
    if name is None and not (call.failed and not call.commands):
        for patch in _patches(call):
            _apply_patch(workspace, patch)
    if name is None or call.failed:
        return
    if (content := _argument(call.arguments, "content", "file_text")) is not None:
        workspace.write(name, content)
        return
    several = call.arguments.get("edits")
    for edit in several if isinstance(several, list) else [call.arguments]:
        if isinstance(edit, Mapping):
            _substitute(workspace, name, edit)


def _argument(arguments: Mapping[str, Any], *names: str) -> str | None:
    return next((arguments[name] for name in names if isinstance(arguments.get(name), str)), None)


def _substitute(workspace: _Workspace, name: str, edit: Mapping[str, Any]) -> None:
    old, new = _argument(edit, "old_string", "old_str"), _argument(edit, "new_string", "new_str")
    if old and (text := workspace.read(name)) and old in text:
        workspace.write(name, text.replace(old, new or "", -1 if edit.get("replace_all") else 1))


def _patches(call: ToolCall) -> Iterator[str]:
    """Codex's patches: a tool's whole input, a string in a script, or a here-document."""
    script = _argument(call.arguments, "input", "patch")
    for text in call.commands if script is None else [script]:
        for patch in _PATCH.findall(text):
            if "\n" in patch:
                yield patch
            else:
                with suppress(ValueError):
                    yield json.loads(f'"{patch}"')


def _apply_patch(workspace: _Workspace, patch: str) -> None:
    pieces = _SECTION.split(patch)[1:]
    for action, name, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        if action != "Update":
            workspace.write(name, _side(body, "+") if action == "Add" else None)
        elif (text := _patched(workspace.read(name), body)) is not None:
            moved = re.match(r"\*\*\* Move to: (.+)", body)
            workspace.write(name, None)
            workspace.write(moved[1] if moved else name, text)


def _patched(text: str | None, body: str) -> str | None:
    if text is None:
        return None
    text, position = "\n" + text.removesuffix("\n") + "\n", 0
    pieces = ["", *re.split(r"(?m)^@@ ?(.*)\n", body)]
    for heading, hunk in zip(pieces[::2], pieces[1::2], strict=True):
        old, new = _side(hunk, " -"), _side(hunk, " +")
        position = max(position, text.find(heading, position))
        start = text.find("\n" + old, position) if old else len(text) - 1
        if start < 0:
            return None
        if old or new:
            text = text[: start + 1] + new + text[start + 1 + len(old) :]
            position = start + len(new)
    return text[1:]


def _side(hunk: str, marks: str) -> str:
    lines = (line or " " for line in hunk.split("\n")[:-1])
    return "".join(f"{line[1:]}\n" for line in lines if line[0] in marks)
