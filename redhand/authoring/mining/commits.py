"""A repository's commits, read with plumbing that runs nothing of the repository's."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from redhand.errors import RedhandError
from redhand.shadow.git import run_git
from redhand.text import decode

_TRAILER = re.compile(r"^([\w-]+-by|change-id):.*\n?", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Commit:
    id: str
    parent: str | None
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


def git_folder(repository: Path) -> Path:
    try:
        found = run_git("-C", repository, "rev-parse", "--absolute-git-dir")
    except RedhandError as error:
        said = error.cause.rpartition("fatal: ")[2].partition("\\n")[0]
        raise RedhandError(f"cannot read {repository}: {said}", "Name a git repository.") from error
    return Path(os.fsdecode(found.removesuffix(b"\n")))


def list_commits(folder: Path, revision: str, count: int) -> list[Commit]:
    """Newest first, without merges."""
    options = ("--no-merges", f"--max-count={count}", "--format=%x00%H%x00%P%x00%B%x00")
    try:
        listing = run_git(
            "--git-dir", folder, "rev-list", *options, "--end-of-options", revision, "--"
        )
    except RedhandError as error:
        raise RedhandError(
            f"{revision!r} names no commits in {folder}",
            "Give --rev a branch, a commit or a range.",
        ) from error
    fields = decode(listing).split("\0")
    return [
        Commit(name, parent or None, _TRAILER.sub("", message).strip())
        for name, parent, message in zip(fields[1::4], fields[2::4], fields[3::4], strict=True)
    ]
