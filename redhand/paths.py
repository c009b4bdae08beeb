"""What a workspace path is: matched by a user's pattern, a test, runner configuration.

Paths are relative, with forward slashes, as `os.fsdecode` gives them.
"""

import posixpath
import re
from collections.abc import Iterable

_TEST_FOLDERS = frozenset({"test", "tests", "__tests__", "spec", "specs"})
_TEST_NAME = re.compile(
    r"test_.*\.py|.*_test\.py|tests?\.py|conftest\.py"
    r"|(.*[._-](test|spec)|test(-.*)?)\.[cm]?[jt]sx?"
)
_BY_PRODUCTS = frozenset(
    {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".git"}
)


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Whether a glob names `path` or a folder above it. `**` crosses folders; `*` does not."""
    cleaned = [posixpath.normpath(pattern) for pattern in patterns]
    if not cleaned:
        return False
    if any(pattern in (".", path) or path.startswith(pattern + "/") for pattern in cleaned):
        return True
    from wcmatch import glob  # Slow to import, and most callers have no pattern.

    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX
    return glob.globmatch(path, [*cleaned, *(f"{p}/**" for p in cleaned)], flags=flags)


def is_test_side(path: str) -> bool:
    """Whether pytest's or Node's conventions make this a test, or a helper or data beside one."""
    *folders, name = path.split("/")
    return bool(_TEST_NAME.fullmatch(name)) or not _TEST_FOLDERS.isdisjoint(folders)


def is_by_product(path: str) -> bool:
    """Whether tools write this path as they run, so that it is no part of anyone's change."""
    return not _BY_PRODUCTS.isdisjoint(path.split("/"))
