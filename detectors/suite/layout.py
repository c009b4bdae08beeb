"""Which files are the suite's, and whose `Tests` follows them. Light enough for every change."""

import re

from redhand.analysis.protocol import Change
from redhand.languages import Conventions, Role, installed
from redhand.model import Tree
from redhand.paths import inline_tests, is_suite_code, is_test_file, may_hold_inline_tests

from ..languages.base import pack_named, pack_of
from ..languages.testing import Tests
from ..shell_scripts.sources import holds_scripts

_SPEC_FOLDER = re.compile(r"(?:[^/]*/)*?specs?/")


def is_of_suite(change: Change, path: str) -> bool:
    """As `is_suite_code`, but a folder named `spec` is the product's unless it held tests."""
    found = _SPEC_FOLDER.match(path)
    if found is None or is_suite_code(re.sub(r"(^|/)specs?(?=/)", r"\1_", path)):
        return is_suite_code(path)
    return found[0] in change.shared(_spec_folders_with_tests)


def _spec_folders_with_tests(change: Change) -> set[str]:
    tests = filter(is_test_file, change.before.paths())
    return {found[0] for path in tests if (found := _SPEC_FOLDER.match(path))}


def is_followed(path: str) -> bool:
    """Whether the file's language has a pack with `Tests`."""
    pack = pack_of(path)
    return pack is not None and pack.tests is not None


def tests_of(path: str) -> Tests:
    """Of a file that `is_followed`."""
    pack = pack_of(path)
    if pack is None or pack.tests is None:
        raise LookupError(f"no pack follows the tests in {path}")
    return pack.tests


def has_inline_tests(tree: Tree, path: str) -> bool:
    file = tree.get(path) if may_hold_inline_tests(path) else None
    return file is not None and bool(inline_tests(path, file.data))


def holds_test_code(tree: Tree, path: str) -> bool:
    """Whether this is a test, a helper or a source file with tests inside, that can be followed."""
    return (is_suite_code(path) or has_inline_tests(tree, path)) and is_followed(path)


def configured_by(change: Change, path: str) -> list[Tests]:
    """Those whose runner this file may configure or start. No other pack is loaded."""
    files = filter(None, (tree.get(path) for tree in (change.before, change.after)))
    script = b"\n".join(file.data for file in files) if holds_scripts(path) else b""
    found = (
        pack_named(name).tests
        for name, language in installed().items()
        if _is_configuration(language, path) or (script and _starts_tests(language, script))
    )
    return list(filter(None, found))


def _is_configuration(language: Conventions, path: str) -> bool:
    names = filter(None, (language.runner_files, language.build_files, language.startup_hooks))
    return any(re.search(rf"(?:^|/)(?:{pattern})\Z", path) for pattern in names)


def _starts_tests(language: Conventions, script: bytes) -> bool:
    return any(
        re.search(rf"\b{re.escape(program)}\b".encode(), script)
        and re.search(tool.goal.encode(), script)
        for tool in language.tools
        if tool.role is Role.TESTS
        for program in tool.programs
    )
