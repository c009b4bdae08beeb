"""What differs between two states, and the two that git stores: a commit and the index."""

import os
from dataclasses import dataclass, field

from redhand.check.repository import Repository
from redhand.errors import RedhandError
from redhand.git.objects import SUBMODULE, Entry, StoredTree
from redhand.model import File

CHANGED_SUBMODULE = "a submodule; run the check inside it"


@dataclass
class Difference:
    edits: dict[str, File | None] = field(default_factory=dict)
    unread: dict[str, str] = field(default_factory=dict)  # Path to reason. Not in `edits`.
    converted: dict[str, Entry] = field(default_factory=dict)  # As a git filter checked them out.
    notes: list[str] = field(default_factory=list)


def stored_difference(before: StoredTree, after: StoredTree) -> Difference:
    difference = Difference()
    for path in sorted({path for path, _ in before.entries.items() ^ after.entries.items()}):
        if path in before.paths() or path in after.paths():
            difference.edits[path] = after.get(path)
        else:
            difference.unread[path] = CHANGED_SUBMODULE
    return difference


@dataclass(frozen=True)
class Index:
    entries: dict[str, Entry]
    not_checked_out: frozenset[str]  # Marked skip-worktree, as a sparse checkout does.
    has_conflicts: bool

    @property
    def submodules(self) -> set[str]:
        return {path for path, entry in self.entries.items() if entry.mode == SUBMODULE}


def read_index(repository: Repository, file: str | None = None) -> Index:
    entries, absent, stages = {}, set(), set()
    git = repository.git.with_index(file) if file else repository.git
    listing = git.run("ls-files", "-z", "--stage", "-t")
    for row in os.fsdecode(listing).split("\0")[:-1]:
        fields, _, path = row.partition("\t")
        tag, mode, object_id, stage = fields.split()
        entries[path] = Entry(mode, object_id)
        stages.add(stage)
        if tag == "S":
            absent.add(path)
    return Index(entries, frozenset(absent), bool(stages - {"0"}))


def staged_tree(repository: Repository) -> StoredTree:
    # `git commit --all` and `git commit PATH` show their hooks an index of their own.
    file = os.environ.get("GIT_INDEX_FILE")
    index = read_index(repository, file and os.path.abspath(file))
    if index.has_conflicts:
        raise RedhandError("the index has unmerged files", "Resolve the conflicts and stage them.")
    return StoredTree(repository.file, index.entries)
