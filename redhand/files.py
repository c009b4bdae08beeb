"""Replace a file whole or not at all."""

import os
from collections.abc import Iterable
from pathlib import Path


def write_atomically(path: Path, chunks: Iterable[str], *, sync: bool = False) -> None:
    """With `sync`, the file also outlasts a loss of power."""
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
