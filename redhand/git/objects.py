"""A repository's trees and files, read on demand through one `git cat-file --batch`."""

import os
import subprocess
import threading
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import NamedTuple, Self

from redhand.errors import RedhandError
from redhand.git.process import Git
from redhand.model import File, FileMode

SUBMODULE = "160000"


class Entry(NamedTuple):
    mode: str
    object_id: str


class Oversized(File):
    """Stands in for a file past the limit. Detectors see binary data that differs by content."""

    @classmethod
    def of(cls, entry: Entry) -> Self:
        return cls(b"\0" + entry.object_id.encode(), FileMode(entry.mode))


class StoredTree:
    """A commit's or the index's files. `entries` holds submodules too."""

    def __init__(self, read: Callable[[Entry], File], entries: Mapping[str, Entry]) -> None:
        self._read = read
        self.entries = entries
        self._files = {path: entry for path, entry in entries.items() if entry.mode != SUBMODULE}

    def paths(self) -> Collection[str]:
        return self._files.keys()

    def get(self, path: str) -> File | None:
        entry = self._files.get(path)
        return entry and self._read(entry)


def list_tree(git: Git, commit: str) -> dict[str, Entry]:
    listing = git.run("ls-tree", "-r", "-z", "--full-tree", "--end-of-options", commit)
    entries = {}
    for row in os.fsdecode(listing).split("\0")[:-1]:
        fields, _, path = row.partition("\t")
        mode, _, object_id = fields.split()
        entries[path] = Entry(mode, object_id)
    return entries


class BlobReader:
    """Thread-safe. `remedy` is what to do about a missing object."""

    def __init__(self, git: Git, remedy: str, max_bytes: int | None = None) -> None:
        self._git, self._remedy, self._max_bytes = git, remedy, max_bytes
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.RLock()

    def read(self, entry: Entry) -> File:
        with self._lock:
            self._process = self._process or self._git.start("cat-file", "--batch")
            requests, answers = self._process.stdin, self._process.stdout
            assert requests is not None
            assert answers is not None
            with suppress(BrokenPipeError):
                os.write(requests.fileno(), f"{entry.object_id}\n".encode())
            header = answers.readline().split()
            if len(header) == 3:
                size = int(header[2])
                if self._max_bytes is not None and size > self._max_bytes:
                    self.close()  # Cheaper than reading past it.
                    return Oversized.of(entry)
                if len(data := answers.read(size + 1)) > size:
                    return File(data[:size], FileMode(entry.mode))
            self.close()
        raise RedhandError(f"{self._git.folder} lacks the object {entry.object_id}", self._remedy)

    def close(self) -> None:
        with self._lock:
            if self._process is not None:
                with self._process:
                    self._process.kill()
                self._process = None
