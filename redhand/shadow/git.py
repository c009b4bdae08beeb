"""Run git with none of the user's configuration."""

import os
import subprocess
from pathlib import Path

from redhand.errors import RedhandError
from redhand.text import decode, one_line

_AGENT_IDENTITY = "[user]\n\tname = Developer\n\temail = developer@example.com\n"
_FIXED_DATE = "2000-01-01T00:00:00Z"


def start_git(*arguments: str | Path) -> subprocess.Popen[bytes]:
    environment = {
        "PATH": os.environ.get("PATH", os.defpath),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_NO_LAZY_FETCH": "1",
        "GIT_NO_REPLACE_OBJECTS": "1",
        "GIT_AUTHOR_DATE": _FIXED_DATE,
        "GIT_COMMITTER_DATE": _FIXED_DATE,
    }
    pipe = subprocess.PIPE
    try:
        # In a session of its own, so that Ctrl-C does not cut short an attempt being recorded.
        return subprocess.Popen(
            ["git", *arguments],
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            env=environment,
            start_new_session=True,
        )
    except FileNotFoundError:
        raise RedhandError("git is not on PATH", "Install git.") from None


def run_git(*arguments: str | Path) -> bytes:
    with start_git(*arguments) as process:
        output, errors = process.communicate()
    if process.returncode:
        command = " ".join(map(str, arguments))
        raise RedhandError(f"`git {command}` failed: {one_line(decode(errors).strip())}")
    return output


def make_git_folder(folder: Path, *, bare: bool, more_config: str = "") -> None:
    """The least that git accepts as a repository, without the cost of `git init`."""
    (folder / "objects" / "pack").mkdir(parents=True)
    (folder / "refs" / "heads").mkdir(parents=True)
    (folder / "HEAD").write_text("ref: refs/heads/main\n")
    core = f"[core]\n\trepositoryformatversion = 0\n\tbare = {str(bare).lower()}\n"
    (folder / "config").write_text(core + more_config)


def init_agent_repository(workspace: Path) -> None:
    """Give a pristine workspace the one-commit repository that an agent expects to find."""
    make_git_folder(workspace / ".git", bare=False, more_config=_AGENT_IDENTITY)
    git = ("-C", workspace, "-c", "maintenance.auto=false", "-c", "gc.auto=0")
    run_git(*git, "add", "--all")
    run_git(*git, "commit", "--quiet", "--allow-empty", "--message", "Initial commit")
