"""A repository's commits, read with plumbing that runs nothing of the repository's."""

from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path

from redhand.errors import RedhandError
from redhand.git.process import AS_STORED, Git
from redhand.text import decode


@dataclass(frozen=True)
class Commit:
    id: str
    parent: str | None
    message: str
    day: date

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0].strip()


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
            format="%x00%H%x00%P%x00%B%x00%ct%x00",
            encoding="UTF-8",
            env={**AS_STORED, "GIT_DIR": str(folder)},
            stdout_as_string=False,
        )
    except git.GitCommandError as error:
        raise RedhandError(
            f"{revision!r} matches no commits in {folder}",
            "Give --rev a branch, a commit or a range.",
        ) from error
    fields = decode(listing).split("\0")
    rows = zip(*(fields[start::5] for start in range(1, 5)), strict=True)
    return [
        Commit(name, parent or None, message.strip(), datetime.fromtimestamp(int(at), UTC).date())
        for name, parent, message, at in rows
    ]


def last_tag(folder: Path, commit: str) -> str:
    """The nearest release at or before `commit`, or a first version if there is none."""
    arguments = ("describe", "--tags", "--abbrev=0", "--match=*[0-9].[0-9]*", commit)
    return Git.isolated(folder, bare=True).ask(*arguments) or "v1.0.0"
