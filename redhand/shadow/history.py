"""Read trees and edits from a git repository, through plumbing that runs no filter or hook."""

import os
from functools import cache, partial
from pathlib import Path
from typing import Self

from redhand.git.objects import BlobReader, Entry, StoredTree, list_tree
from redhand.git.process import Git
from redhand.model import Edits, File, FileMode, Tree

_FILE_MODES = frozenset(FileMode)  # Submodules are left out.
_CACHED_TREES = 8
_DIFF = ("diff-tree", "-r", "-z", "--raw", "--no-renames", "--end-of-options")


class History:
    """`repository` is a git folder: a bare repository or a `.git`. Thread-safe.

    A tree reads its files on demand, so use it before the `with` block ends.
    """

    def __init__(self, repository: Path) -> None:
        self._git = Git.isolated(repository, bare=True)
        self._blobs = BlobReader(self._git, "Restore the folder from a copy.")
        self._trees: dict[str, Tree] = {}
        self._diff = cache(partial(self._git.run, *_DIFF))  # Each pair is asked for several times.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._blobs.close()

    def tree(self, commit: str) -> Tree:
        if (tree := self._trees.get(commit)) is None:
            if len(self._trees) >= _CACHED_TREES:
                self._trees = {}
            tree = self._trees[commit] = StoredTree(self._blobs.read, list_tree(self._git, commit))
        return tree

    def edits(self, old_commit: str, new_commit: str) -> Edits:
        if old_commit == new_commit:
            return {}
        fields = os.fsdecode(self._diff(old_commit, new_commit)).split("\0")
        edits: dict[str, File | None] = {}
        for change, path in zip(fields[:-1:2], fields[1::2], strict=True):
            old_mode, mode, _, object_id, _ = change[1:].split()
            if mode in _FILE_MODES:
                edits[path] = self._blobs.read(Entry(mode, object_id))
            elif old_mode in _FILE_MODES:
                edits[path] = None
        return edits
