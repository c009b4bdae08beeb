"""The host folders that sandboxes use: scratch space, and a cache of what is slow to make."""

import fcntl
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from redhand.errors import RedhandError

_PREFIX = "redhand-scratch-"
_INNER = "workspace"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """An empty folder that any back end can mount, removed on exit whatever it holds.

    It lies in a private parent that no sandbox sees. The parent stays locked while this process
    lives, which is how a sweep tells what is in use from what a dead process left.
    """
    parent = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=scratch_root()))
    descriptor = os.open(parent, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        (parent / _INNER).mkdir()
        yield parent / _INNER
    finally:
        remove_folder(parent)
        os.close(descriptor)


def scratch_root() -> Path:
    if sys.platform == "linux":
        return Path(tempfile.gettempdir()).resolve()
    # Elsewhere Docker runs in a virtual machine, and some of those share only the home folder.
    return cache_folder("scratch").resolve()


def is_in_use(scratch: Path) -> bool:
    """Whether the process that made this scratch folder still holds it."""
    try:
        descriptor = os.open(scratch.parent, os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False


def sweep_scratch() -> int:
    """Remove and count this user's scratch folders whose processes have died."""
    removed = 0
    for parent in scratch_root().glob(f"{_PREFIX}*"):
        with suppress(FileNotFoundError):
            if parent.is_symlink() or parent.stat().st_uid != os.getuid():
                continue
            # The inner folder is made under the lock, so a parent still being set up is safe.
            if (parent / _INNER).exists() and not is_in_use(parent / _INNER):
                remove_folder(parent)
                removed += 1
    return removed


def make_accessible(folder: Path) -> None:
    """Undo any `chmod` that locks the owner out. Call it only once the sandbox has stopped."""
    if os.getuid() != 0:
        subprocess.run(["chmod", "-R", "u+rwX", folder], stderr=subprocess.DEVNULL, check=False)


def remove_folder(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):
        make_accessible(folder)
        subprocess.run(["rm", "-rf", folder], stderr=subprocess.DEVNULL, check=False)


def cache_folder(name: str) -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "redhand", name)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise RedhandError(
            f"cannot make the cache folder {folder}: {error.strerror}",
            "Set XDG_CACHE_HOME to a folder that you can write to.",
        ) from error
    return folder


def cache_lock(name: str) -> AbstractContextManager[object]:
    """Held by one thread of one process at a time."""
    from filelock import FileLock

    return FileLock(cache_folder("locks") / name)


def cached(kind: str, name: str, fill: Callable[[Path], None]) -> Path:
    """A folder that `fill` makes once. It appears whole or not at all, whoever else is asking."""
    folder = cache_folder(kind) / name
    if not folder.exists():
        with cache_lock(f"{kind}-{name}"):
            if not folder.exists():
                draft = folder.with_name(f"{name}.draft")
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir()
                fill(draft)
                # A sandbox's user need not be this one, whatever the umask.
                subprocess.run(["chmod", "-R", "a+rX", draft], check=True)
                draft.rename(folder)
    return folder
