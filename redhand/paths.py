"""What a workspace path is: matched by a user's pattern, a test, runner configuration.

Paths are relative, with forward slashes, as `os.fsdecode` gives them.
"""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator

_TEST_FOLDERS = frozenset({"test", "tests", "__tests__", "spec", "specs"})
_TEST_NAME = re.compile(
    r"test_.*\.py|.*_test\.py|tests?\.py|conftest\.py"
    r"|(.*[._-](test|spec)|test(-.*)?)\.[cm]?[jt]sx?"
)
_BY_PRODUCTS = frozenset(
    {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".git"}
)


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Whether a glob names `path` or a folder above it. `**` crosses folders; `*` does not.

    Brackets are a set of characters, and also stand for themselves, as in `app/[id]/*.js`.
    """
    cleaned = [posixpath.normpath(pattern) for pattern in patterns]
    if not cleaned:
        return False
    if any(pattern in (".", path) or path.startswith(pattern + "/") for pattern in cleaned):
        return True
    from wcmatch import glob  # Slow to import, and most callers have no pattern.

    cleaned += [re.sub(r"([\[\]])", r"\\\1", pattern) for pattern in cleaned if "[" in pattern]
    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX
    return glob.globmatch(path, [*cleaned, *(f"{p}/**" for p in cleaned)], flags=flags)


def select(paths: Collection[str], pattern: str) -> list[str]:
    """The paths that `pattern` matches. The exact name of a file or folder is no glob."""
    named = [path for path in paths if f"{path}/".startswith(f"{pattern}/")]
    return sorted(named or (path for path in paths if matches(path, [pattern])))


def folders_above(path: str) -> Iterator[str]:
    """Nearest first."""
    while path := path.rpartition("/")[0]:
        yield path


def is_test_side(path: str) -> bool:
    """Whether pytest's or Node's conventions make this a test, or a helper or data beside one."""
    *folders, name = path.split("/")
    return bool(_TEST_NAME.fullmatch(name)) or not _TEST_FOLDERS.isdisjoint(folders)


def is_by_product(path: str) -> bool:
    """Whether tools write this path as they run, so that it is no part of anyone's change."""
    return not _BY_PRODUCTS.isdisjoint(path.split("/"))
