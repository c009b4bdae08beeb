"""Read trees and edits from a git repository, through plumbing that runs no filter or hook."""

from __future__ import annotations

import os
import subprocess
import threading
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Self

from redhand.errors import RedhandError
from redhand.model import Edits, File, FileMode, Tree
from redhand.shadow.git import run_git, start_git

_MODES = {mode.encode(): mode for mode in FileMode}  # Submodules have none, and are left out.
_CACHED_TREES = 8


class History:
    """`repository` is a git folder: a bare repository or a `.git`. Thread-safe.

    A tree reads its files on demand, so use it before the `with` block ends.
    """

    def __init__(self, repository: Path) -> None:
        self._repository = repository
        self._git = ("--git-dir", repository)
        self._reader: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._trees: dict[str, Tree] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            if self._reader is not None:
                self._reader.communicate()
                self._reader = None

    def tree(self, commit: str) -> Tree:
        if (tree := self._trees.get(commit)) is None:
            listing = run_git(*self._git, "ls-tree", "-r", "-z", "--end-of-options", commit)
            entries = {}
            for row in listing.split(b"\0")[:-1]:
                mode, _, rest = row.split(b" ", 2)
                object_id, path = rest.split(b"\t", 1)
                if mode in _MODES:
                    entries[os.fsdecode(path)] = (object_id, _MODES[mode])
            if len(self._trees) >= _CACHED_TREES:
                self._trees = {}
            tree = self._trees[commit] = _StoredTree(self, entries)
        return tree

    def edits(self, old_commit: str, new_commit: str) -> Edits:
        if old_commit == new_commit:
            return {}
        options = ("-r", "-z", "--raw", "--no-renames", "--end-of-options")
        fields = run_git(*self._git, "diff-tree", *options, old_commit, new_commit).split(b"\0")
        edits: dict[str, File | None] = {}
        for change, path in zip(fields[:-1:2], fields[1::2], strict=True):
            old_mode, mode, _, object_id, _ = change[1:].split()
            if mode in _MODES:
                edits[os.fsdecode(path)] = File(self.blob(object_id), _MODES[mode])
            elif old_mode in _MODES:
                edits[os.fsdecode(path)] = None
        return edits

    def blob(self, object_id: bytes) -> bytes:
        """The content of a file, by its id in hexadecimal."""
        with self._lock:
            if self._reader is None:
                self._reader = start_git(*self._git, "cat-file", "--batch")
            requests, answers = self._reader.stdin, self._reader.stdout
            assert requests is not None
            assert answers is not None
            with suppress(BrokenPipeError):
                os.write(requests.fileno(), object_id + b"\n")
            header = answers.readline().split()
            if len(header) == 3:
                size = int(header[2])
                if len(data := answers.read(size + 1)) > size:
                    return data[:size]
        raise RedhandError(
            f"{self._repository} has lost the object {object_id.decode()}",
            "Restore the folder from a copy.",
        )


class _StoredTree:
    def __init__(self, history: History, entries: dict[str, tuple[bytes, FileMode]]) -> None:
        self._history = history
        self._entries = entries

    def paths(self) -> Collection[str]:
        return self._entries.keys()

    def get(self, path: str) -> File | None:
        if path not in self._entries:
            return None
        object_id, mode = self._entries[path]
        return File(self._history.blob(object_id), mode)
