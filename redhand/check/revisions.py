"""Which two states of a repository are compared."""

import os
import re
from dataclasses import dataclass

from redhand.check.repository import Repository
from redhand.errors import RedhandError

WORKING_TREE = "the working tree"
INDEX = "the staged files"
_DEEPEN = "Run `git fetch --unshallow`; in GitHub Actions, check out with `fetch-depth: 0`."


@dataclass(frozen=True)
class Revisions:
    base_name: str
    base: str | None  # None: the repository has no commit yet.
    merge_base: str | None
    head_name: str
    head: str | None  # None: the working tree or the index.
    merged: tuple[str, ...] = ()  # What these commits bring is no part of the change.

    def __str__(self) -> str:
        head = _named(self.head_name, self.head)
        if self.merged and self.merge_base:
            first, *others = (commit[:10] for commit in (self.merge_base, *self.merged))
            return f"{head} against git's own merge of {', '.join(others)} into {first}"
        if self.base is None or self.merge_base is None:
            return f"{head} against nothing, as there is no commit yet"
        base = _named(self.base_name, self.base)
        if self.merge_base == self.base:
            return f"{head} against {base}"
        return f"{head} against {self.merge_base[:10]}, its merge base with {base}"


def find_revisions(
    repository: Repository,
    base: str,
    head: str | None,
    *,
    staged: bool = False,
    own_work: bool = False,
) -> Revisions:
    """With `own_work`, as for the base HEAD, what a merge brings in is left out of the change."""
    if head is None and not repository.has_working_tree:
        raise RedhandError(
            f"{repository.folder} is not inside a working tree",
            "Name two revisions with --base and --head.",
        )
    head_name = head or (INDEX if staged else WORKING_TREE)
    if base == "HEAD" and head is None and _is_unborn(repository):
        return Revisions(base, None, None, head_name, None)
    base_commit = _commit(repository, base)
    incoming = _being_merged(repository) if head is None else ()
    if base == "HEAD" and head is None:
        return Revisions(base, base_commit, base_commit, head_name, None, incoming)
    tip_name = "HEAD" if head is None else head
    tip = _commit(repository, tip_name)
    merge_base = repository.git.ask("merge-base", base_commit, tip, *(() if own_work else incoming))
    if merge_base is None:
        cause = f"{base!r} and {tip_name!r} have no commit in common"
        if repository.is_shallow:
            raise RedhandError(f"{cause} in this shallow clone", _DEEPEN)
        raise RedhandError(cause, "Give --base the branch or commit that the change started from.")
    if head is None:
        return Revisions(base, base_commit, merge_base, head_name, None, incoming * own_work)
    if base == "HEAD" and merge_base == tip:  # The diff would be empty.
        parents = (repository.git.ask("rev-parse", f"{tip}^@") or "").split()
        if len(parents) > 1:
            return Revisions(base, parents[0], parents[0], head_name, tip, tuple(parents[1:]))
    return Revisions(base, base_commit, merge_base, head_name, tip)


def _being_merged(repository: Repository) -> tuple[str, ...]:
    file = repository.git_path("MERGE_HEAD")
    if file.is_file():
        names = file.read_text(errors="replace").split()
    else:  # `git merge` runs the pre-merge-commit hook before it writes that file.
        names = [name[8:] for name in os.environ if re.fullmatch(r"GITHEAD_[0-9a-f]{40,}", name)]
    commits = (_verify(repository, f"{name}^{{commit}}") for name in names if name.isalnum())
    return tuple(filter(None, commits))


def _commit(repository: Repository, name: str) -> str:
    found = None if name.startswith(("-", "^")) or "\0" in name else name
    if found and ":" in name:  # A suffix would become part of a name such as `:/fix`.
        found = _verify(repository, name)
    commit = found and _verify(repository, f"{found}^{{commit}}")
    if commit:
        return commit
    if ".." in name:
        raise RedhandError(f"{name!r} is a range", "Give its two ends as --base and --head.")
    if repository.is_shallow:
        raise RedhandError(f"this shallow clone has no revision {name!r}", _DEEPEN)
    raise RedhandError(
        f"there is no revision {name!r} in {repository.root}",
        "Name a branch, tag or commit; fetch it first if it is on a remote.",
    )


def _verify(repository: Repository, name: str) -> str | None:
    return repository.git.ask("rev-parse", "--verify", "--quiet", name)


def _is_unborn(repository: Repository) -> bool:
    return _verify(repository, "HEAD") is None and bool(repository.git.ask("symbolic-ref", "HEAD"))


def _named(name: str, commit: str | None) -> str:
    if commit is None:
        return name
    name = re.sub(r"^([0-9a-f]{10})[0-9a-f]{30,}", r"\1", name)
    return commit[:10] if commit.startswith(name) else f"{name} ({commit[:10]})"
