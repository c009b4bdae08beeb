"""A repository that nobody vouches for, read through plumbing that starts no other program.

No command here converts files or prints a patch, so filters, textconv and diff drivers never run.
"""

from __future__ import annotations

import hashlib
import os
import subprocess
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from redhand.errors import RedhandError
from redhand.model import File, FileMode
from redhand.text import decode

MAX_FILE_BYTES = 2_000_000
SUBMODULE = "160000"

_SETTINGS = ("core.fsmonitor=false", "core.untrackedCache=false", f"core.hooksPath={os.devnull}")
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "",  # A partial clone would fetch, through a command of its choosing.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",  # A replacement or a graft could rewrite the base.
    "GIT_GRAFT_FILE": f"{os.devnull}/none",
    "GIT_OPTIONAL_LOCKS": "0",
    "LC_ALL": "C",
}
_USERS_OWN = ("GIT_CONFIG", "GIT_CEILING_DIRECTORIES")


class Entry(NamedTuple):
    mode: str
    object_id: str


class Oversized(File):
    """Stands in for a file past the limit. Detectors see binary data that differs by content."""

    @classmethod
    def of(cls, entry: Entry) -> Self:
        return cls(b"\0" + entry.object_id.encode(), FileMode(entry.mode))


class Repository:
    """The repository that holds `folder`. Its trees read on demand, inside the `with` block."""

    def __init__(self, folder: Path, *, max_bytes: int | None = MAX_FILE_BYTES) -> None:
        if not folder.is_dir():
            raise RedhandError(f"{folder} is not a folder", "Name a git repository.")
        self.folder = self.root = folder.resolve()
        self.max_bytes = max_bytes
        self._reader: subprocess.Popen[bytes] | None = None
        self._files: dict[Entry, File] = {}
        facts = self._run("rev-parse", "--is-shallow-repository", "--is-inside-work-tree")
        if facts.returncode:
            raise _unusable(folder, decode(facts.stderr))
        self.is_shallow, self.has_working_tree = (word == b"true" for word in facts.stdout.split())
        if self.has_working_tree:
            self.root = Path(os.fsdecode(self.git("rev-parse", "--show-toplevel")[:-1]))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop_reader()

    def git(self, *arguments: str, index: str | None = None) -> bytes:
        result = self._run(*arguments, index=index)
        if result.returncode:
            said = " ".join(decode(result.stderr).split())
            raise RedhandError(f"`git {arguments[0]}` failed: {said}", "Run `git fsck`.")
        return result.stdout

    def ask(self, *arguments: str) -> str | None:
        """The answer, or None where git has none."""
        result = self._run(*arguments)
        return None if result.returncode else decode(result.stdout).strip()

    def flag(self, name: str) -> bool | None:
        answer = self.ask("config", "--type=bool", "--get", name)
        return None if answer is None else answer == "true"

    @cached_property
    def hash_name(self) -> str:
        return "sha256" if self.ask("rev-parse", "--show-object-format") == "sha256" else "sha1"

    def tree(self, commit: str | None) -> StoredTree:
        """Empty for None, which is what a first commit is compared with."""
        listing = self.git("ls-tree", "-r", "-z", "--full-tree", commit) if commit else b""
        entries = {}
        for row in os.fsdecode(listing).split("\0")[:-1]:
            fields, _, path = row.partition("\t")
            mode, _, object_id = fields.split()
            entries[path] = Entry(mode, object_id)
        return StoredTree(self, entries)

    def file(self, entry: Entry) -> File:
        if entry not in self._files:
            self._files[entry] = self._read(entry)
        return self._files[entry]

    def object_id(self, file: File) -> str:
        if isinstance(file, Oversized):
            return file.data[1:].decode()
        return hashlib.new(self.hash_name, b"blob %d\0%b" % (len(file.data), file.data)).hexdigest()

    def remember(self, file: File) -> Entry:
        """An entry for a file that git does not hold. Nothing is written."""
        entry = Entry(file.mode.value, self.object_id(file))
        self._files[entry] = file
        return entry

    def git_path(self, name: str) -> Path:
        return self.root / os.fsdecode(self.git("rev-parse", "--git-path", name)[:-1])

    def _read(self, entry: Entry) -> File:
        reader = self._reader = self._reader or self._start("cat-file", "--batch", errors=False)
        assert reader.stdin is not None
        assert reader.stdout is not None
        with suppress(BrokenPipeError):
            os.write(reader.stdin.fileno(), f"{entry.object_id}\n".encode())
        header = reader.stdout.readline().split()
        if len(header) == 3:
            size = int(header[2])
            if self.max_bytes is not None and size > self.max_bytes:
                self._stop_reader()
                return Oversized.of(entry)
            if len(data := reader.stdout.read(size + 1)) > size:
                return File(data[:size], FileMode(entry.mode))
        self._stop_reader()
        raise RedhandError(
            f"the repository lacks the object {entry.object_id}, and redhand fetches nothing",
            "In a partial clone, run `git fetch --refetch --no-filter`; otherwise `git fsck`.",
        )

    def _stop_reader(self) -> None:
        if self._reader is not None:
            with self._reader:
                self._reader.kill()
            self._reader = None

    def _run(self, *arguments: str, index: str | None = None) -> subprocess.CompletedProcess[bytes]:
        with self._start(*arguments, index=index) as process:
            output, errors = process.communicate()
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    def _start(
        self, *arguments: str, index: str | None = None, errors: bool = True
    ) -> subprocess.Popen[bytes]:
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        environment = {**without_git_variables(), **_ENVIRONMENT}
        if index:
            environment["GIT_INDEX_FILE"] = index
        try:
            return subprocess.Popen(
                ["git", "-C", self.root, *settings, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE if errors else subprocess.DEVNULL,
                env=environment,
            )
        except FileNotFoundError:
            raise RedhandError("git is not on PATH", "Install git.") from None


class StoredTree:
    """A commit's or the index's files. `entries` holds submodules too."""

    def __init__(self, repository: Repository, entries: Mapping[str, Entry]) -> None:
        self._repository = repository
        self.entries = entries
        self._files = {path: entry for path, entry in entries.items() if entry.mode != SUBMODULE}

    def paths(self) -> Collection[str]:
        return self._files.keys()

    def get(self, path: str) -> File | None:
        entry = self._files.get(path)
        return entry and self._repository.file(entry)


def without_git_variables() -> dict[str, str]:
    """A hook inherits variables that would tie every git command to the hook's repository."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_USERS_OWN)
    }


def _unusable(folder: Path, said: str) -> RedhandError:
    if "not a git repository" in said:
        return RedhandError(
            f"{folder.resolve()} is not in a git repository",
            "Run the check inside one, or name it: `redhand check REPO`.",
        )
    return RedhandError(f"git cannot open {folder}: {' '.join(said.split())}")
