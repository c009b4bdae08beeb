"""The working tree against a commit, by content.

Every file is hashed, because the change's author can make the index say anything: a clean filter,
assume-unchanged or a restored timestamp each hide an edit from `git status`.
"""

import hashlib
import os
import posixpath
import stat
from functools import cached_property

from redhand.check.conversions import Conversions, is_encrypted
from redhand.check.difference import CHANGED_SUBMODULE, Difference, read_index
from redhand.check.repository import Repository
from redhand.check.untracked import find_untracked
from redhand.errors import IS_UNIX, RedhandError
from redhand.git.objects import SUBMODULE, Entry, Oversized, StoredTree
from redhand.model import File, FileMode
from redhand.paths import folders_above

_LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\n"


def working_difference(repository: Repository, before: StoredTree) -> Difference:
    index = read_index(repository)
    difference = Difference()
    tracked = {*before.paths(), *(index.entries.keys() - index.submodules)}
    untracked = find_untracked(repository, before, tracked, difference)
    disk = _Disk(repository, before)
    for path in sorted({*tracked, *untracked}):
        try:
            disk.compare(path, difference)
        except OSError as error:
            difference.unread[path] = f"cannot be read: {error.strerror}"
    left_out = [path for path in index.not_checked_out if difference.edits.get(path, True) is None]
    if left_out and repository.flag("core.sparseCheckout"):
        for path in left_out:
            del difference.edits[path]
        difference.unread["sparse checkout"] = f"files that are not checked out: {len(left_out):,}"
    pinned = {path for path, entry in before.entries.items() if entry.mode == SUBMODULE}
    for path in sorted((pinned | index.submodules) - difference.edits.keys()):
        entry = before.entries.get(path)
        if entry is None or entry != index.entries.get(path) or disk.submodule_differs(path, entry):
            difference.unread[path] = CHANGED_SUBMODULE
    return difference


class _Disk:
    """Reads files without following a link, at the end of a path or on the way to it."""

    def __init__(self, repository: Repository, before: StoredTree) -> None:
        self._repository, self._before = repository, before
        self._root = f"{repository.root}/"
        self._folders = {"": True}
        self._conversions = Conversions(repository, before)

    def compare(self, path: str, difference: Difference) -> None:
        """Put `path` on `difference`, unless it is as it was."""
        old = self._before.entries.get(path) if path in self._before.paths() else None
        new = self._read(path)
        if old is None or new is None:
            if old or new:
                difference.edits[path] = new
            return
        same_mode = self._same_mode(old.mode, new.mode)
        if self._repository.object_id(new) == old.object_id:
            if not same_mode:
                difference.edits[path] = new
            return
        original = self._repository.file(old)
        if same_mode and self._is_smudged(path, old, new):
            return
        if same_mode and self._conversions.applies_to(path):
            is_untouched = self._conversions.is_untouched(path, old, os.lstat(self._root + path))
            if is_untouched or is_encrypted(original):
                difference.converted[path] = self._repository.remember(new)
                if not is_untouched:  # All of it would read as new, and its secrets be quoted.
                    difference.unread[path] = "its earlier version is encrypted"
                return
        if b"\r\n" not in original.data and b"\0" not in new.data:
            new = File(new.data.replace(b"\r\n", b"\n"), new.mode)
        difference.edits[path] = new

    def submodule_differs(self, path: str, pinned: Entry) -> bool:
        folder = self._repository.root / path
        if not self._is_folder(path) or not (folder / ".git").exists():
            return not self._is_folder(path) or bool(os.listdir(folder))
        try:
            with Repository(folder) as inner:
                if inner.root != folder:
                    return True
                found = working_difference(inner, inner.tree(pinned.object_id))
        except RedhandError:
            return True
        return bool(found.edits or found.unread)

    def _read(self, path: str) -> File | None:
        status = self._status(path)
        if status is None or stat.S_ISDIR(status.st_mode):
            return None
        if stat.S_ISLNK(status.st_mode):
            return File(os.readlink(os.fsencode(self._root + path)), FileMode.LINK)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(0, "not a regular file")
        mode = FileMode.EXECUTABLE if status.st_mode & stat.S_IXUSR else FileMode.FILE
        limit = self._repository.max_bytes
        if limit is not None and status.st_size > limit:
            header = b"blob %d\0" % status.st_size
            known = path in self._before.paths()
            digest = self._digest(path, self._repository.hash_name, header) if known else ""
            return Oversized.of(Entry(mode, digest))
        with open(self._root + path, "rb", buffering=0, opener=_open_plain) as file:
            return File(file.read(), mode)

    def _status(self, path: str) -> os.stat_result | None:
        if not self._is_folder(posixpath.dirname(path)):
            return None
        try:
            return os.lstat(self._root + path)
        except FileNotFoundError:
            return None

    def _is_folder(self, path: str) -> bool:
        if path not in self._folders:
            self._folders[path] = {"", ".", ".."}.isdisjoint(path.split("/")) and all(
                map(self._is_real_folder, reversed(folders_above(f"{path}/")))
            )
        return self._folders[path]

    def _is_real_folder(self, path: str) -> bool:
        try:
            return stat.S_ISDIR(os.lstat(self._root + path).st_mode)
        except FileNotFoundError:
            return False

    def _digest(self, path: str, name: str, header: bytes = b"") -> str:
        with open(self._root + path, "rb", opener=_open_plain) as file:
            return hashlib.file_digest(file, lambda: hashlib.new(name, header)).hexdigest()

    def _is_smudged(self, path: str, old: Entry, new: File) -> bool:
        """Whether `new` is only what a checkout makes of `old`: CRLF, `$Id$` or Git LFS content."""
        if new.mode is FileMode.LINK:
            return False
        original = self._repository.file(old)
        if original.data.startswith(_LFS_POINTER):
            return f"\noid sha256:{self._digest(path, 'sha256')}\n".encode() in original.data
        plain = new.data.replace(f"$Id: {old.object_id} $".encode(), b"$Id$")
        return original.data in (plain, plain.replace(b"\r\n", b"\n"))

    def _same_mode(self, old: str, new: FileMode) -> bool:
        if old == new:
            return True
        # Some file systems hold no links, or mark every file executable. Neither switches a
        # check off, so the repository's word is taken for these two alone.
        if old == FileMode.LINK:
            return not self._has_links
        if not IS_UNIX:  # Windows has no executable bit.
            return new is not FileMode.LINK
        return new is FileMode.EXECUTABLE and not self._has_modes

    @cached_property
    def _has_links(self) -> bool:
        return self._repository.flag("core.symlinks") is not False

    @cached_property
    def _has_modes(self) -> bool:
        return self._repository.flag("core.fileMode") is not False


def _open_plain(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK if IS_UNIX else flags)
