"""What a merge would hold had nobody touched it, so that only its own changes are blamed.

`git merge-tree` would run the repository's merge drivers and write objects, so the trees are
merged here, and a file that both sides changed by `git merge-file`.
"""

import os
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from redhand.check.repository import Repository
from redhand.git.objects import SUBMODULE, Entry, StoredTree
from redhand.model import File, FileMode

_MARKER_SIZE = 41  # Unlike any line of a real file.
_CONFLICT = re.compile(
    rb"^<{%(n)d} ours\r?\n(.*?)^\|{%(n)d} base\r?\n(.*?)^={%(n)d}\r?\n(.*?)^>{%(n)d} theirs\r?\n"
    % {b"n": _MARKER_SIZE},
    re.DOTALL | re.MULTILINE,
)


class Conflict(NamedTuple):
    """The merged file, with each conflicting part as one side has it."""

    ours: File | None
    base: File | None
    theirs: File | None


@dataclass(frozen=True)
class Merge:
    tree: StoredTree  # Takes our side in each conflict.
    conflicts: dict[str, Conflict] = field(default_factory=dict)


def merge(repository: Repository, first: str | None, others: Sequence[str]) -> Merge:
    """The commits `others`, merged one by one into `first`."""
    tree, conflicts = repository.tree(first), dict[str, Conflict]()
    parents = [first] if first else []
    for other in others:
        ancestor = repository.git.ask("merge-base", other, *parents)
        base, theirs = (dict(repository.tree(commit).entries) for commit in (ancestor, other))
        ours = dict(tree.entries)
        if ancestor and first:
            _follow_renames(_renames(repository, ancestor, other), base, ours)
            _follow_renames(_renames(repository, ancestor, first), base, theirs)
        for path in {path for path, _ in base.items() ^ theirs.items()}:
            versions = ours.pop(path, None), base.get(path), theirs.get(path)
            entry, conflict = _merge_entries(repository, *versions)
            ours.update({path: entry} if entry else {})
            conflicts.update({path: conflict} if conflict else {})
        tree = StoredTree(repository.file, ours)
        parents.append(other)
    return Merge(tree, conflicts)


def _renames(repository: Repository, old: str, new: str) -> list[tuple[str, str]]:
    options = ("-r", "-z", "--find-renames", "--diff-filter=R", "--name-status")
    words = os.fsdecode(repository.git.run("diff-tree", *options, old, new)).split("\0")
    return list(zip(words[1::3], words[2::3], strict=True))


def _follow_renames(
    renames: list[tuple[str, str]], base: dict[str, Entry], other_side: dict[str, Entry]
) -> None:
    for old, new in renames:
        if old in base and (old in other_side) != (new in other_side):
            base[new] = base.pop(old)
            other_side[new] = other_side.pop(old if old in other_side else new)


def _merge_entries(
    repository: Repository, ours: Entry | None, base: Entry | None, theirs: Entry | None
) -> tuple[Entry | None, Conflict | None]:
    if ours in (base, theirs):
        return theirs, None
    if any(entry and entry.mode == SUBMODULE for entry in (ours, base, theirs)):
        return ours, None
    files = Conflict(*(entry and repository.file(entry) for entry in (ours, base, theirs)))
    if files.ours and files.theirs and all(map(_is_text, filter(None, files))):
        mode = files.theirs.mode if base and files.ours.mode == base.mode else files.ours.mode
        marked = _merge_texts(repository, files)
        files = Conflict(*(File(_CONFLICT.sub(rb"\%d" % n, marked), mode) for n in (1, 2, 3)))
        assert files.ours is not None
        ours = repository.remember(files.ours)
    return ours, None if files.ours == files.theirs else files


def _is_text(file: File) -> bool:
    return file.mode is not FileMode.LINK and b"\0" not in file.data


def _merge_texts(repository: Repository, files: Conflict) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        paths = [str(Path(folder, side)) for side in files._fields]
        for path, file in zip(paths, files, strict=True):
            Path(path).write_bytes(file.data if file else b"")
        labels = [word for side in files._fields for word in ("-L", side)]
        # Its exit status counts the conflicts.
        repository.git.ask(
            "merge-file", "--diff3", f"--marker-size={_MARKER_SIZE}", *labels, *paths
        )
        return Path(paths[0]).read_bytes()
