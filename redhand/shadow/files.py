"""Move trees between memory and disk without ever following a link.

Every name is opened relative to its folder's descriptor, so swapping a folder for a link between
two calls leads nowhere.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from redhand.errors import RedhandError
from redhand.model import File, FileMode, MemoryTree, Tree
from redhand.paths import is_by_product

_FOLDER_FLAGS = os.O_RDONLY | os.O_DIRECTORY


class Unrecordable(Exception):
    """Carries the reason why an entry has no place in a tree."""


@contextmanager
def opened_folder(name: str | bytes | Path, parent: int | None = None) -> Iterator[int]:
    """Only a root, which has no `parent` and is the caller's own choice, may be a link."""
    flags = _FOLDER_FLAGS if parent is None else _FOLDER_FLAGS | os.O_NOFOLLOW
    descriptor = os.open(name, flags, dir_fd=parent)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def read_entry(folder: int, name: str | bytes, mode: int, max_bytes: int | None = None) -> File:
    """`mode` comes from an earlier `lstat`, and may be out of date."""
    if stat.S_ISLNK(mode):
        return File(os.readlink(os.fsencode(name), dir_fd=folder), FileMode.LINK)
    _require_regular(mode)
    descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    try:
        status = os.fstat(descriptor)
        _require_regular(status.st_mode)
        if max_bytes is not None and status.st_size > max_bytes:
            raise Unrecordable(f"larger than {max_bytes >> 20} MB")
        with open(descriptor, "rb", closefd=False) as file:
            data = file.read(status.st_size)
    finally:
        os.close(descriptor)
    return File(data, FileMode.EXECUTABLE if status.st_mode & stat.S_IXUSR else FileMode.FILE)


def _require_regular(mode: int) -> None:
    if not stat.S_ISREG(mode):
        kind = {stat.S_IFIFO: "a FIFO", stat.S_IFSOCK: "a socket"}.get(stat.S_IFMT(mode))
        raise Unrecordable(kind or "not a regular file")


def read_folder(folder: Path) -> MemoryTree:
    """Its files and links, by-products aside. A folder that does not exist is empty."""
    if not folder.exists():
        return MemoryTree({})
    try:
        with opened_folder(folder) as root:
            return MemoryTree(dict(_read_entries(root, "")))
    except OSError as error:
        raise RedhandError(
            f"cannot read {error.filename} in {folder}: {error.strerror}", "Check its permissions."
        ) from error


def _read_entries(folder: int, prefix: str) -> Iterator[tuple[str, File]]:
    for name in sorted(os.listdir(folder)):
        if is_by_product(name):
            continue
        mode = os.lstat(name, dir_fd=folder).st_mode
        if stat.S_ISDIR(mode):
            with opened_folder(name, folder) as child:
                yield from _read_entries(child, f"{prefix}{name}/")
        else:
            with suppress(Unrecordable):
                yield prefix + name, read_entry(folder, name, mode)


def write_tree(tree: Tree, folder: Path) -> None:
    """Lay `tree` over `folder`, replacing whatever is in the way.

    Where the tree holds both `a` and `a/b`, the folder wins.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with opened_folder(folder) as root:
        for path in sorted(tree.paths()):
            parts = path.split("/")
            if not {"", ".", ".."}.isdisjoint(parts):
                raise RedhandError(f"the path {path!r} does not stay inside its folder")
            if (file := tree.get(path)) is not None:
                _write_below(root, parts, file)


def _write_below(folder: int, parts: list[str], file: File) -> None:
    name, *rest = parts
    if not rest:
        try:
            _create(folder, name, file)
        except FileExistsError:
            _remove(folder, name)
            _create(folder, name, file)
        return
    try:
        os.mkdir(name, dir_fd=folder)
    except FileExistsError:
        if not stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode):
            os.unlink(name, dir_fd=folder)
            os.mkdir(name, dir_fd=folder)
    with opened_folder(name, folder) as child:
        _write_below(child, rest, file)


def _create(folder: int, name: str, file: File) -> None:
    if file.mode is FileMode.LINK:
        os.symlink(file.data, name, dir_fd=folder)
        return
    permissions = 0o755 if file.mode is FileMode.EXECUTABLE else 0o644
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    with open(os.open(name, flags, permissions, dir_fd=folder), "wb") as target:
        target.write(file.data)


def _remove(folder: int, name: str) -> None:
    if stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode):
        import shutil  # Slow to import, and seldom needed.

        shutil.rmtree(name, dir_fd=folder)
    else:
        os.unlink(name, dir_fd=folder)
