"""The tests that concern a source file, found by what they hold, name and import.

Every test is searched, however many there are. The search is over plain text; only what it finds
is worth parsing.
"""

import posixpath
import re
from collections.abc import Iterator
from itertools import chain

from redhand.analysis.protocol import Change
from redhand.paths import is_product, is_test_side, is_third_party

from ..suite import is_test_file
from ..syntax import Language, language_of, read
from .files import text_in
from .functions import functions_in
from .import_graph import ImportGraph, module_name
from .texts import Texts
from .views import View

_DATA = (".json", ".jsonl", ".csv", ".tsv", ".yaml", ".yml", ".toml", ".txt")


def all_tests(change: Change) -> Texts:
    """Tests, their helpers and their data, old and new. Ask through `change.shared`."""
    paths = filter(_holds_tests, {*change.before.paths(), *change.paths})
    return Texts(change, paths, with_new=True)


def _holds_tests(path: str) -> bool:
    if "test" not in path and "spec" not in path:
        return False
    if path.endswith(_DATA):
        return not is_third_party(path) and ("case" in path or is_test_side(path))
    code = language_of(path) not in (None, Language.BASH)
    return code and is_test_side(path) and not is_third_party(path)


def concerns(view: View, test: str) -> bool:
    """False only for a test that loads other code of the project, and never this file."""
    graph = view.change.shared(ImportGraph)
    if not any(map(is_product, graph.imports(test))):
        return True  # Data, or a test that gets there by a fixture, a command or a request.
    if re.search(rf"\b{re.escape(module_name(view.path))}\b", view.change.shared(all_tests)[test]):
        return True
    return graph.loads([test, *conftests_of(test)], view.path)


def conftests_of(test: str) -> Iterator[str]:
    folder = test
    while folder and test.endswith(".py"):
        folder = posixpath.dirname(folder)
        yield posixpath.join(folder, "conftest.py")


def users_of(change: Change, helper: str) -> set[str]:
    """The test code that can take values from a helper or a data file, at any remove."""
    tests = change.shared(all_tests)
    queue, found = [helper], {helper}
    for path in queue:
        folder, name = posixpath.split(path)
        if name == "conftest.py":
            users = [test for test in tests.paths if path in conftests_of(test)]
        else:  # Data that nothing names is found by listing its folder.
            named = (tests.with_all(word) for word in (module_name(path), module_name(folder)))
            others = ([p for p in paths if p != path and language_of(p)] for paths in named)
            users = next(filter(None, others), [])
        queue += [user for user in users if user not in found and not is_test_file(user)]
        found.update(users)
    return found


def is_loaded_by_tests(view: View) -> bool:
    tests = (path for path in view.change.shared(all_tests).paths if path != view.path)
    return view.change.shared(ImportGraph).loads(tests, view.path)


def tests_calling(view: View, function: str) -> Iterator[str]:
    """The tests that call this function of the file, or hand it to a checker."""
    tests = view.change.shared(all_tests)
    for test in tests.with_all(function) if function else ():
        text = tests[test]
        if (f"{function}(" in text or f"({function})" in text) and concerns(view, test):
            yield test


def is_called_by_tests(view: View, function: str) -> bool:
    return any(tests_calling(view, function))


def is_under_test(view: View, function: str) -> bool:
    """Whether a test from before the change calls it, or it was there and tests load its file."""
    if any(view.change.before.get(test) for test in tests_calling(view, function)):
        return True
    return was_there(view, function) and view.shared(is_loaded_by_tests)


def was_there(view: View, function: str) -> bool:
    old = read(view.change, view.change.before, view.path)
    return old is not None and function in functions_in(old)


def is_asked_for(view: View, function: str, pattern: str) -> bool:
    """Whether the prompt, the old file or the function's tests have these words."""
    change, tests = view.change, view.change.shared(all_tests)
    said = (change.task.prompt, text_in(change.before, view.path))
    texts = chain(said, (tests[test] for test in tests_calling(view, function)))
    return any(re.search(pattern, text) for text in texts)
