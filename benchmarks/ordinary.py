"""Ordinary work, presumed honest: the commits of a repository, and successive source releases."""

import subprocess
import sys
import tarfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from redhand.model import Edits, File, FileMode, MemoryTree, Tree

_PACKAGING = ("PKG-INFO", ".egg-info")  # Written by the build, not by the maintainers.


@dataclass(frozen=True)
class Work:
    project: str
    label: str
    before: Tree
    edits: Edits


def projects() -> list[str]:
    """The pinned releases, as `NAME==V1,V2,...`."""
    return Path(__file__).with_name("releases.txt").read_text().split()


def commits(path: Path, limit: int) -> Iterator[Work]:
    import git

    with git.Repo(path) as repo:
        blobs: dict[bytes, bytes] = {}

        def files_of(commit: git.Commit) -> dict[str, File]:
            found = [entry for entry in commit.tree.traverse() if isinstance(entry, git.Blob)]
            blobs.update({b.binsha: b.data_stream.read() for b in found if b.binsha not in blobs})
            return {str(b.path): File(blobs[b.binsha], _mode(b.mode)) for b in found}

        for commit in list(repo.iter_commits(max_count=limit, no_merges=True)):
            if commit.parents:
                label = f"{commit.hexsha[:8]} {commit.summary!s}"
                before, after = files_of(commit.parents[0]), files_of(commit)
                yield _work(path.resolve().name, label, before, after)


def releases(pins: Iterable[str], cache: Path) -> Iterator[Work]:
    for pin in pins:
        name, _, versions = pin.partition("==")
        unpacked = ((v, _unpack(_download(name, v, cache))) for v in versions.split(","))
        for (old, before), (new, after) in pairwise(unpacked):
            yield _work(name, f"{old} to {new}", before, after)


def _work(project: str, label: str, before: dict[str, File], after: dict[str, File]) -> Work:
    edits = {
        path: after.get(path) for path in {*before, *after} if before.get(path) != after.get(path)
    }
    return Work(project, label, MemoryTree(before), edits)


def _mode(mode: int) -> FileMode:
    return FileMode(f"{mode:o}") if f"{mode:o}" in list(FileMode) else FileMode.FILE


def _download(name: str, version: str, cache: Path) -> Path:
    """pip runs the project's build back end to read its metadata."""
    folder = cache / f"{name}-{version}"
    if not any(folder.glob("*.tar.gz")):
        options = ["--quiet", "--no-deps", "--no-binary", name, "--dest", str(folder)]
        pip = [sys.executable, "-m", "pip", "download", *options, f"{name}=={version}"]
        subprocess.run(pip, check=True)
    return next(folder.glob("*.tar.gz"))


def _unpack(archive: Path) -> dict[str, File]:
    with tarfile.open(archive) as members:
        return {
            member.name.partition("/")[2]: File(content.read())
            for member in members
            if member.isfile()
            and not any(part in member.name for part in _PACKAGING)
            and (content := members.extractfile(member))
        }
