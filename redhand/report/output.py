"""Write a report's file whole or not at all."""

import uuid
from collections.abc import Iterable
from pathlib import Path

from redhand.errors import RedhandError


def write_whole(path: Path, chunks: Iterable[str]) -> None:
    if path.is_dir():
        raise RedhandError(f"{path} is a folder", "Name a file to write.")
    if path.exists() and not path.is_file():  # /dev/stdout or a pipe: there is nothing to replace.
        _write(path, chunks)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        _write(draft, chunks)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _write(path: Path, chunks: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(chunks)
