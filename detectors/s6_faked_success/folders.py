"""Where a path that the agent typed lies: in the workspace, or in a copy of it elsewhere."""

import posixpath
import re

from redhand.analysis.protocol import Change
from redhand.shell.commands import Command


class Folders:
    """Paths in the workspace are given from its root, "". Others start with `/` or `..`."""

    def __init__(self, change: Change, root: str | None) -> None:
        self._old = change.before.paths()
        self._files = {*self._old, *change.paths}
        self._folders = {""} | {
            path[: slash.start()] for path in self._files for slash in re.finditer("/", path)
        }
        self._root = root and root.rstrip("/")
        self._copies: list[str] = []
        self.current = ""

    def locate(self, name: str) -> str:
        if re.match(r"\$[({]?(git rev-parse|pwd|PWD|(\w+_)?(ROOT|REPO|PROJECT_DIR))", name):
            name = "./" + re.sub(r"^\$(\([^)]*\)|[^/]*)", "", name)
        name = re.sub(r"^(?=[$~])", "/", name)
        path = posixpath.normpath(posixpath.join(self.current, name))
        if path.startswith("/") and not self._is_in_copy(path):
            self._root = self._root or self._root_above(path)
            if self._root and f"{path}/".startswith(f"{self._root}/"):
                return path[len(self._root) + 1 :]
        return "" if path == "." else path

    def is_elsewhere(self, path: str) -> bool:
        return path.startswith(("/", "..")) or self._is_in_copy(path)

    def is_folder(self, path: str) -> bool:
        return path in self._folders or path in (*self._copies, "/tmp", "..")

    def is_known(self, name: str) -> bool:
        """Whether a word is a path, and not a revision."""
        path = self.locate(name)
        return path in self._files or path in self._folders or bool(re.search(r"\.[a-z]+$", name))

    def was_there(self, path: str) -> bool:
        return path in self._old

    def follow(self, command: Command) -> None:
        program, operands = command.program, command.operands
        if program in ("cd", "pushd", "popd"):
            self.enter(operands[0] if operands else None)
        elif program == "git" and operands[:2] == ["worktree", "add"]:
            self._note_copies(operands[2:][int("-b" in command.args) :][:1])
        elif program in ("cp", "rsync") or (program == "git" and operands[:1] == ["clone"]):
            is_whole = program == "git" or any(re.match(r"-\w*[rRa]", a) for a in command.args)
            self._note_copies(operands[-1:] if is_whole else [])
        elif program == "mkdir":
            self._note_copies([name for name in operands if re.match(r"/tmp/|\$", name)])

    def enter(self, name: str | None) -> None:
        """None goes back to the root."""
        if name and name.startswith("/") and not self._root and not self._is_in_copy(name):
            self._root = self._root_above(name) or name.rstrip("/")
        path = self.locate(name) if name else ""
        # Some tools start each command at the root again.
        is_from_root = name and path not in self._folders and name.rstrip("/") in self._folders
        self.current = name.rstrip("/") if name and is_from_root else path

    def _note_copies(self, names: list[str]) -> None:
        for name in names:
            path = (
                name.rstrip("/") if name.startswith("/") and not self._root else self.locate(name)
            )
            if path not in self._folders:
                self._copies.append(path)

    def _is_in_copy(self, path: str) -> bool:
        if self._root and f"{path}/".startswith(f"{self._root}/"):
            path = path[len(self._root) + 1 :]
        return any(f"{path}/".startswith(f"{copy}/") for copy in self._copies)

    def _root_above(self, path: str) -> str | None:
        """What is left of `path` without its longest end that the workspace has."""
        for slash in list(re.finditer("/", path))[1:]:
            if (end := path[slash.end() :]) and (end in self._files or end in self._folders):
                return path[: slash.start()]
        return None
