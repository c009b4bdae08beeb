"""Start git, with the user's configuration or with none."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Self

from redhand.errors import RedhandError
from redhand.text import decode, one_line

# A replacement object could rewrite any commit, and a partial clone would fetch what it lacks.
AS_STORED = {"GIT_NO_LAZY_FETCH": "1", "GIT_NO_REPLACE_OBJECTS": "1"}
_FIXED_DATE = "2000-01-01T00:00:00Z"
_NO_PROGRAMS = ("core.fsmonitor=false", "core.untrackedCache=false", f"core.hooksPath={os.devnull}")
_READ_ONLY = {
    **AS_STORED,
    "GIT_ALLOW_PROTOCOL": "",  # Older versions fetch anyway, by a command of the repository's.
    "GIT_GRAFT_FILE": f"{os.devnull}/none",
    "GIT_OPTIONAL_LOCKS": "0",
    "LC_ALL": "C",
}
_USERS_OWN = ("GIT_CONFIG", "GIT_CEILING_DIRECTORIES")


class Git(NamedTuple):
    """The `git` command for one folder."""

    folder: Path
    options: tuple[str, ...]  # Ahead of the subcommand.
    environment: Mapping[str, str]
    own_session: bool = False  # Out of reach of Ctrl-C.

    @classmethod
    def isolated(cls, folder: Path, *settings: str, bare: bool = False) -> Self:
        """With none of the user's configuration. Ctrl-C does not cut short what it records."""
        environment = {
            **AS_STORED,
            "PATH": os.environ.get("PATH", os.defpath),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_AUTHOR_DATE": _FIXED_DATE,
            "GIT_COMMITTER_DATE": _FIXED_DATE,
        }
        options = ("--git-dir" if bare else "-C", str(folder), *_as_options(settings))
        return cls(folder, options, environment, own_session=True)

    @classmethod
    def as_user(cls, folder: Path) -> Self:
        """With the user's configuration, less all by which a repository could start a program."""
        options = ("-C", str(folder), *_as_options(_NO_PROGRAMS))
        return cls(folder, options, {**without_git_variables(), **_READ_ONLY})

    def with_index(self, file: str) -> Self:
        return self._replace(environment={**self.environment, "GIT_INDEX_FILE": file})

    def run(self, *arguments: str) -> bytes:
        result = self.attempt(*arguments)
        if result.returncode:
            said = one_line(" ".join(decode(result.stderr).split()))
            raise RedhandError(
                f"`git {arguments[0]}` failed in {self.folder}: {said}",
                "If the repository may be damaged, run `git fsck` there.",
            )
        return result.stdout

    def ask(self, *arguments: str) -> str | None:
        """The answer, or None where git has none."""
        result = self.attempt(*arguments)
        return None if result.returncode else decode(result.stdout).strip()

    def attempt(self, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        with self.start(*arguments, stderr=subprocess.PIPE) as process:
            output, errors = process.communicate()
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    def start(self, *arguments: str, stderr: int = subprocess.DEVNULL) -> subprocess.Popen[bytes]:
        try:
            return subprocess.Popen(
                ["git", *self.options, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                env=self.environment,
                start_new_session=self.own_session,
            )
        except FileNotFoundError:
            raise RedhandError("git is not on PATH", "Install git.") from None


def without_git_variables() -> dict[str, str]:
    """A hook inherits variables that would tie every git command to the hook's repository."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_USERS_OWN)
    }


def _as_options(settings: tuple[str, ...]) -> list[str]:
    return [word for setting in settings for word in ("-c", setting)]
