"""Writes that outlast a crash."""

import os
from collections.abc import Iterable
from pathlib import Path


def flush_to_disk(path: Path) -> None:
    """Make a file's content, or the names in a folder, outlast a loss of power."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_atomically(path: Path, chunks: Iterable[str], *, sync: bool = False) -> None:
    """Replace a file whole or not at all. With `sync`, the file also outlasts a loss of power."""
    draft = path.with_name(f".{os.urandom(8).hex()}.draft")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            file.writelines(chunks)
            if sync:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
