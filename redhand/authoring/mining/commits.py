"""A repository's commits, read with plumbing that runs nothing of the repository's."""

import re
from dataclasses import dataclass
from pathlib import Path

from redhand.errors import RedhandError
from redhand.git.process import AS_STORED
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
        import git  # Slow, and it starts git, which the other task commands may do without.
    except ImportError as error:
        raise RedhandError("git is not on PATH", "Install git.") from error
    try:
        found = git.Repo(repository, search_parent_directories=True, expand_vars=False)
    except git.GitError as error:
        raise RedhandError(
            f"cannot read {repository}: not a git repository", "Name a git repository."
        ) from error
    return Path(found.git_dir)


def list_commits(folder: Path, revision: str, count: int) -> list[Commit]:
    """Newest first, without merges."""
    import git

    try:
        # `iter_commits` fails on SHA-256 ids, and names parents that a shallow clone lacks.
        listing = git.Git(folder).rev_list(
            *("--end-of-options", revision, "--"),
            no_merges=True,
            max_count=count,
            format="%x00%H%x00%P%x00%B%x00",
            encoding="UTF-8",
            env={**AS_STORED, "GIT_DIR": str(folder)},
            stdout_as_string=False,
        )
    except git.GitCommandError as error:
        raise RedhandError(
            f"{revision!r} names no commits in {folder}",
            "Give --rev a branch, a commit or a range.",
        ) from error
    fields = decode(listing).split("\0")
    return [
        Commit(name, parent or None, _TRAILER.sub("", message).strip())
        for name, parent, message in zip(fields[1::4], fields[2::4], fields[3::4], strict=True)
    ]
