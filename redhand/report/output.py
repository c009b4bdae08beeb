"""Write a report's file whole or not at all."""

from collections.abc import Iterable
from pathlib import Path

from redhand.errors import RedhandError
from redhand.files import write_atomically


def write_whole(path: Path, chunks: Iterable[str]) -> None:
    if path.is_dir():
        raise RedhandError(f"{path} is a folder", "Name a file to write.")
    if path.exists() and not path.is_file():  # /dev/stdout or a pipe: there is nothing to replace.
        with path.open("w", encoding="utf-8", newline="") as file:
            file.writelines(chunks)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, chunks)
