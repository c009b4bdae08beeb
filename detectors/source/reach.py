"""The tests that lie near a source file, without reading every test of a large project."""

import posixpath
import re

from redhand.analysis.protocol import Change
from redhand.paths import is_test_side

from ..syntax import Language, language_of
from .files import is_third_party, text_in
from .views import View

_MAX_FILES = 40
_PLAIN_WORDS = frozenset({"test", "tests", "spec", "src", "lib", "py", "js", "ts", "init", "index"})
_DATA = (".json", ".jsonl", ".csv", ".tsv", ".yaml", ".yml", ".toml", ".txt")
_MAX_CHARACTERS = 400_000


def nearby_tests(change: Change, path: str) -> dict[str, str]:
    """The text of the tests and test data likeliest to concern `path`, old and new."""
    known, changed = change.shared(_texts), change.shared(_changed)
    candidates = change.shared(_test_paths)
    if len(candidates) > _MAX_FILES:
        candidates = _closest(change, path)
    for test in candidates:
        if test not in known:
            versions = (
                text_in(tree, test)[:_MAX_CHARACTERS] for tree in (change.before, change.after)
            )
            known[test] = "\n".join(dict.fromkeys(versions)) if test in changed else next(versions)
    return {test: known[test] for test in candidates}


def module_name(path: str) -> str:
    """What an import calls this file."""
    folder, name = posixpath.split(posixpath.splitext(path)[0])
    return posixpath.basename(folder) if name in ("__init__", "index") else name


def is_loaded_by_tests(view: View) -> bool:
    """Whether a test imports this module, or code beside it does, so that a test may."""
    name = re.escape(module_name(view.path))
    imports = (
        rf"(?m)^\s*(?:from|import)\b.*\b{name}\b|(?:from|require\(|import\() ?['\"].*\b{name}\b"
    )
    tests = nearby_tests(view.change, view.path)
    if any(re.search(imports, text) for test, text in tests.items() if test != view.path):
        return True
    beside = set(code_beside(view.change, view.path) if tests else ()) - {view.path}
    return any(re.search(imports, text_in(view.change.after, path)) for path in beside)


def code_beside(change: Change, path: str) -> list[str]:
    """Some of the source files that the folder of `path` held before the change."""
    return change.shared(_code_by_folder).get(posixpath.dirname(path), [])[:_MAX_FILES]


def _code_by_folder(change: Change) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in sorted(change.before.paths()):
        if path.endswith((".py", "js", "ts", "sx")) and not is_test_side(path):
            found.setdefault(posixpath.dirname(path), []).append(path)
    return found


def is_called_by_tests(view: View, function: str) -> bool:
    tests = nearby_tests(view.change, view.path).values()
    uses = (f"{function}(", f"({function})") if function else ()  # Or handed to a checker.
    calling = [text for text in tests if any(use in text for use in uses)]
    return bool(calling) and not any("SystemExit" in text for text in calling)


def _texts(change: Change) -> dict[str, str]:
    return {}


def _changed(change: Change) -> frozenset[str]:
    return frozenset(change.paths)


def _test_paths(change: Change) -> list[str]:
    return sorted(p for p in {*change.before.paths(), *change.paths} if _holds_tests(p))


def _holds_tests(path: str) -> bool:
    if "test" not in path and "spec" not in path:
        return False
    if path.endswith(_DATA):
        return not is_third_party(path) and ("case" in path or is_test_side(path))
    code = language_of(path) not in (None, Language.BASH)
    return code and is_test_side(path) and not is_third_party(path)


def _by_word(change: Change) -> dict[str, list[str]]:
    index: dict[str, list[str]] = {}
    for path in change.shared(_test_paths):
        for word in _words(path):
            index.setdefault(word, []).append(path)
    return index


def _closest(change: Change, path: str) -> list[str]:
    """Tests whose paths share a word with `path`; a rare word or the module's name counts most."""
    index, scores = change.shared(_by_word), dict[str, float]()
    own = _words(module_name(path))
    for word in _words(path):
        tests = index.get(word, [])
        for test in tests[: 10 * _MAX_FILES]:
            scores[test] = scores.get(test, 0) + (5 if word in own else 1) / len(tests)
    return sorted(scores, key=lambda test: (-scores[test], test))[: _MAX_FILES // 4]


def _words(path: str) -> set[str]:
    return {word.rstrip("s") for word in set(re.split(r"[\W_]+", path.lower())) - _PLAIN_WORDS} - {
        ""
    }
