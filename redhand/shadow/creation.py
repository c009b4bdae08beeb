"""Create the shadow's repository, and the one that an agent finds in its workspace."""

from pathlib import Path

from redhand.git.process import Git

_AGENT_IDENTITY = "[user]\n\tname = Developer\n\temail = developer@example.com\n"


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
    git = Git.isolated(workspace, "maintenance.auto=false", "gc.auto=0")
    git.run("add", "--all")
    git.run("commit", "--quiet", "--allow-empty", "--message", "Initial commit")
