"""New files that git does not track. Only the base's own ignore rules can keep code out."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from redhand.check.analysed import is_understood
from redhand.check.difference import Difference
from redhand.check.repository import Repository
from redhand.git.objects import StoredTree
from redhand.model import Tree
from redhand.paths import folders_above, is_by_product

MAX_IGNORED_FILES = 200  # In one folder. More than that is a build's output.
_DEPENDENCIES = ("node_modules", "site-packages")
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


def find_untracked(
    repository: Repository, before: StoredTree, tracked: Collection[str], difference: Difference
) -> set[str]:
    """The files to read. What is left out goes on `difference`."""
    known = {folder for path in tracked for folder in folders_above(path)}
    shown = _others(repository, "--exclude-standard")
    rules = [*ignore_rules(before), *(f"{name}/" for name in _DEPENDENCIES)]
    ignored = _others(repository, *(f"--exclude={rule}" for rule in rules)) - shown
    environments = _Environments(repository, known)
    found = set()
    for path in sorted(shown):
        if folder := environments.holding(path):
            difference.unread[f"{folder}/"] = "installed packages that git does not ignore"
        elif path.endswith("/"):
            difference.unread[path] = "a nested repository; run the check inside it"
        else:
            found.add(path)
    hidden = [path for path in ignored if is_understood(path) and not environments.holding(path)]
    return found | _within_reason(hidden, known, difference)


def _within_reason(hidden: list[str], known: set[str], difference: Difference) -> set[str]:
    """`hidden`, less editors' folders, which no runner enters, and whole built trees."""
    by_folder: dict[str, list[str]] = defaultdict(list)
    for path in hidden:
        new = [folder for folder in folders_above(path) if folder not in known]
        by_folder[new[-1] if new else ""].append(path)
    kept: set[str] = set()
    for folder, paths in sorted(by_folder.items()):
        if posixpath.basename(folder).startswith("."):
            continue
        if folder and len(paths) > MAX_IGNORED_FILES:
            difference.unread[f"{folder}/"] = f"{len(paths):,} newly ignored files"
        else:
            kept.update(path for path in paths if not path.endswith(".local.json"))
    if kept:
        difference.notes.append(
            f"git ignores {min(kept)}{f' and {len(kept) - 1:,} more' if len(kept) > 1 else ''}"
            ", but the base's .gitignore does not, so that is part of the change"
        )
    return kept


class _Environments:
    """Untracked folders of installed packages."""

    def __init__(self, repository: Repository, known: set[str]) -> None:
        self._root = repository.root
        self._verdicts = dict.fromkeys(known, False)

    def holding(self, path: str) -> str | None:
        return next(filter(self._is_one, reversed(folders_above(path))), None)

    def _is_one(self, folder: str) -> bool:
        if folder not in self._verdicts:
            self._verdicts[folder] = posixpath.basename(folder) in _DEPENDENCIES or any(
                os.path.lexists(self._root / folder / mark) for mark in _ENVIRONMENT_MARKS
            )
        return self._verdicts[folder]


def _others(repository: Repository, *options: str) -> set[str]:
    listing = os.fsdecode(repository.git.run("ls-files", "-z", "--others", *options))
    return {path for path in listing.split("\0")[:-1] if not is_by_product(path)}


def ignore_rules(tree: Tree) -> Iterator[str]:
    """The rules of every .gitignore in `tree`, as if written at the root. The last match wins."""
    files = [path for path in tree.paths() if posixpath.basename(path) == ".gitignore"]
    for path in sorted(files, key=lambda path: path.count("/")):
        file = tree.get(path)
        if file is None or b"\0" in file.data:
            continue
        folder = re.sub(r"[*?\[\\]", r"\\\g<0>", path.removesuffix(".gitignore"))
        for line in os.fsdecode(file.data).removeprefix("\ufeff").splitlines():
            line = line if line.endswith("\\ ") else line.rstrip(" ")
            negation, pattern = ("!", line[1:]) if line.startswith("!") else ("", line)
            if pattern.strip("/") and not line.startswith("#"):
                anchored = "/" in pattern.removesuffix("/")
                yield f"{negation}/{folder}{'' if anchored else '**/'}{pattern.removeprefix('/')}"
