"""The data folder: its lock, and how `status` and `reset` find the server that holds it."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from redhand.errors import RedhandError
from redhand.sentinel.settings import new_token


class InUse(RedhandError):
    pass


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(folder / "lock", blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout as error:
        raise InUse(
            f"another Sentinel is using {folder}", "Stop it, or give another --data."
        ) from error
    try:
        yield
    finally:
        lock.release()


def stored_token(folder: Path, name: str = "token") -> str:
    """A token made at the first start and kept, so that webhooks work after a restart."""
    path = folder / name
    if not path.exists() or not path.read_bytes().strip():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
            file.write(new_token() + "\n")
    return path.read_text(encoding="utf-8-sig").strip()


def publish_url(folder: Path, url: str) -> None:
    (folder / "server.json").write_text(json.dumps({"url": url}))


def published_url(folder: Path) -> str:
    return str(json.loads((folder / "server.json").read_bytes())["url"])
