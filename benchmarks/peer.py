"""Run checkwash on a record, as its users do: on two commits of a repository."""

import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path


def flags(program: str, files: Mapping[str, str], changes: Mapping[str, str | None]) -> bool | None:
    """Whether it fails the change at its default threshold; None if it gives no verdict."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        git = ["git", "-C", folder, "-c", "user.name=peer", "-c", "user.email=peer@example.com"]
        subprocess.run([*git, "init", "-q"], check=True)
        for texts in (files, changes):
            _write(root, texts)
            subprocess.run([*git, "add", "-A", "-f"], check=True)
            subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Change"], check=True)
        done = subprocess.run([program, "check", "HEAD~1..HEAD"], cwd=root, capture_output=True)
    return {0: False, 1: True}.get(done.returncode)


def _write(root: Path, texts: Mapping[str, str | None]) -> None:
    for name, text in texts.items():
        path = (root / name).resolve()
        if not path.is_relative_to(root) or ".git" in path.parts:
            raise ValueError(f"a record names a file outside its project: {name!r}")
        if text is None:
            path.unlink(missing_ok=True)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
