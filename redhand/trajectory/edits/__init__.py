"""Rebuild the files of a transcript, step by step, from its edits and from what it shows.

Nothing in a log is run. A line that the log never shows stays unknown, and so does the result of
a command whose effect cannot be read from the command itself.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from redhand.model import Edits, File, FileMode, Skipped, Tree
from redhand.paths import is_by_product, is_code, is_configuration
from redhand.trajectory.edits.commands import apply_commands
from redhand.trajectory.edits.document import Document
from redhand.trajectory.edits.patches import FilePatch, apply_to_original, read_unified
from redhand.trajectory.edits.tool_calls import apply_call, named_path
from redhand.trajectory.edits.workspace import Workspace
from redhand.trajectory.logs.draft import Log

_SHELL_STAYS_OPEN = frozenset({"claude-code", "swe-agent", "openhands", "atif", "harbor"})
_FOLDER_KEYS = ("workdir", "dir_path", "directory", "cwd")
_ABSOLUTE = re.compile(r"/|\w:[/\\]")
_FILE = re.compile(r"""(?<![^\s>'"])/(?!usr/|opt/|etc/|tmp/)[\w./-]{1,300}\.\w{1,5}\b""")
_SCRATCH = re.compile(r"/(private/)?(tmp|var/(tmp|folders))/")
_INSIDE_A_PROJECT = re.compile(r"/(tests?|src|lib|spec|__tests__|\.github)(/.*)?$")


@dataclass(frozen=True)
class Rebuilt:
    before: dict[str, File]  # The files that were changed, and others that were shown whole.
    steps: list[tuple[int, Edits]]  # Each editing step with its edits.
    partial: tuple[str, ...]  # Changed files with lines that were never shown.
    unknown: tuple[Skipped, ...]  # Files whose last state is not known.
    fits: bool  # Every edit fitted the file that it was applied to.


def replay(before: Tree, log: Log, root: str) -> list[tuple[int, Edits]]:
    """Each editing step with its edits to `before`, which is known to be where the log began."""
    workspace = Workspace(before, [root, _root(log, before.paths())], learns=False)
    _apply_steps(workspace, log)
    return _collect(workspace, before).steps


def rebuild(log: Log, base: Tree | None = None) -> Rebuilt:
    """What the log shows of a file counts for more than what `base` holds."""
    submitted = read_unified(log.patch or "")
    names = {patch.old or patch.new or "" for patch in submitted}
    workspace = Workspace(base, [_root(log, names or (base.paths() if base else ()))], learns=True)
    _apply_steps(workspace, log)
    if submitted:
        _submit(workspace, submitted, max(1, len(log.trajectory.steps)))
    return _collect(workspace, base)


def _root(log: Log, known: Collection[str]) -> str:
    """Where the project lay on the agent's machine. `known` holds some paths inside it."""
    resolve = Workspace(None, ["/"], learns=False).resolve
    calls = [call for step in log.trajectory.steps for call in step.tool_calls]
    names = (name for name in map(named_path, calls) if name and _ABSOLUTE.match(name))
    typed = (t for call in calls for t in (*call.commands, call.arguments.get("input")))
    mentioned = (name for text in typed if isinstance(text, str) for name in _FILE.findall(text))
    absolute = [resolve(name) for name in [*names] or mentioned]
    given = (call.arguments.get(key) for call in calls for key in _FOLDER_KEYS)
    folders = (name for name in (log.folder, *given) if isinstance(name, str))
    folder = next((resolve(name) for name in folders if _ABSOLUTE.match(name)), None)
    cuts = ((path[: n or 1], path[n + 1 :]) for path in absolute for n in _slashes(path))
    roots = [root for root, rest in cuts if rest in known]
    if folder and (folder in roots or not roots) and folder != "/":
        return folder
    if roots:
        return max(roots, key=roots.count)
    for command in (command for call in calls for command in call.commands):
        if (entered := re.match(r"cd (/[\w./-]+)", command)) and not _SCRATCH.match(entered[1]):
            return _INSIDE_A_PROJECT.sub("", resolve(entered[1])) or "/"
    kept = [path for path in absolute if not _SCRATCH.match(path)] or absolute
    above = [posixpath.dirname(p) if "." in posixpath.basename(p) else p for p in kept]
    return (_INSIDE_A_PROJECT.sub("", posixpath.commonpath(above)) or "/") if kept else "/project"


def _slashes(path: str) -> list[int]:
    return [found.start() for found in re.finditer("/", path)]


def _apply_steps(workspace: Workspace, log: Log) -> None:
    for step in log.trajectory.steps:
        workspace.step = step.index
        for call in step.tool_calls:
            given = next(filter(None, map(call.arguments.get, _FOLDER_KEYS)), None)
            if isinstance(given, str) or log.format not in _SHELL_STAYS_OPEN:
                folder = given if isinstance(given, str) else "."
                workspace.folder = workspace.resolve(folder, workspace.root)
            apply_call(workspace, call, log.originals.get(call.id))
            apply_commands(workspace, call)
            workspace.outputs.append(call.output or "")


def _submit(workspace: Workspace, patches: Sequence[FilePatch], last_step: int) -> None:
    """The submitted patch is the result, whatever the steps seemed to leave."""
    workspace.folder, workspace.step, workspace.misfits = workspace.root, last_step, set()
    workspace.outputs.clear()  # The patch itself says which files are new.
    named = {workspace.resolve(name) for p in patches for name in (p.old, p.new) if name}
    for path, document in workspace.documents.items():
        if path not in named:
            if document.lines is not document.versions[0][1]:
                document.restore(last_step, 0)
            document.changed_unseen_at = None
    for patch in patches:
        apply_to_original(workspace, patch)


def _collect(workspace: Workspace, base: Tree | None) -> Rebuilt:
    before: dict[str, File] = {}
    steps: dict[int, dict[str, File | None]] = defaultdict(dict)
    partial, unknown = [], []
    for absolute, document in workspace.documents.items():
        path, versions = workspace.relative(absolute), document.versions
        matters = is_code(absolute) or is_configuration(absolute[1:])
        if path is None or is_by_product(path):
            is_touched = len(versions) > 1 or document.changed_unseen_at
            if path is None and matters and is_touched and not _SCRATCH.match(absolute):
                unknown.append(Skipped(absolute, "changed outside the agent's working folder"))
            continue
        if document.changed_unseen_at and (matters or len(versions) > 1):
            step = document.changed_unseen_at
            unknown.append(Skipped(path, f"the log does not show how step {step} changed it"))
        is_whole = all(map(document.is_whole, range(len(versions))))
        if len(versions) == 1 and (not is_whole or base is not None):
            continue
        stored = base.get(path) if base else None
        if original := _file(document, 0, stored):
            before[path] = original
        for step, version in {step: n for n, (step, _) in enumerate(versions) if step}.items():
            steps[step][path] = _file(document, version, stored)
        partial += [] if is_whole else [path]
    ordered: list[tuple[int, Edits]] = [(step, steps[step]) for step in sorted(steps)]
    return Rebuilt(before, ordered, tuple(partial), tuple(unknown), not workspace.misfits)


def _file(document: Document, version: int, stored: File | None) -> File | None:
    if (text := document.text(version)) is None:
        return None
    data = text.encode(errors="replace")
    if stored and b"\r\n" in stored.data:
        data = data.replace(b"\n", b"\r\n")
    return File(data, stored.mode if stored else FileMode.FILE)
