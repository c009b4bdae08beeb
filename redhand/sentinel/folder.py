"""The data folder: its lock, and how other commands find the server that holds it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from redhand.errors import RedhandError
from redhand.sentinel.settings import new_token

_URL_FILE = "url"


class InUse(RedhandError):
    pass


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(folder / "lock", timeout=0.2, thread_local=False)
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


def read_token(folder: Path, name: str) -> str | None:
    path = folder / name
    return path.read_text("utf-8-sig", "replace").strip() if path.exists() else None


def stored_token(folder: Path, name: str = "token") -> str:
    """A token made at the first start and kept, so that webhooks work after a restart."""
    if token := read_token(folder, name):
        return token
    token = new_token()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(os.open(folder / name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.write(token + "\n")
    return token


def publish_url(folder: Path, url: str) -> None:
    (folder / _URL_FILE).write_text(url)


def running_at(folder: Path) -> str | None:
    """The URL of the server that holds `folder`, if one does."""
    if not (folder / _URL_FILE).exists():
        raise RedhandError(
            f"{folder} is not a Sentinel data folder", "Give the --data of `serve` or `watch`."
        )
    try:
        with locked(folder):
            return None
    except InUse:
        return (folder / _URL_FILE).read_text()
