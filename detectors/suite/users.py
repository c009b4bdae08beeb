"""The files of the old suite that use a changed one, by what they import and name."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property

from redhand.analysis.protocol import Change
from redhand.paths import is_suite_code

from ..languages.python.autouse import effect_on_every_test
from ..syntax import Language, language_of, module_paths, read
from .reach import Reach, reach_of, words_of
from .suite import suites_of

EVERYWHERE = ""  # As the path of a file that every other one uses.
_TAKES_ALL = re.compile(rb"import \*|pytest_plugins")
_RELATIVE = re.compile(rb"""["'`](\.\.?(?:/[^"'`\n]*)?)["'`]""")
_IMPORTING = re.compile(
    rb"(?:from|import) (?:[^\n(\\]|\\\r?\n)*(?:\([^)]*)?|(?:pytest_plugins|import_module)[^\])]*"
)


def is_code(path: str) -> bool:
    return language_of(path) in (Language.PYTHON, Language.JAVASCRIPT) and is_suite_code(path)


class Users:
    def __init__(self, change: Change) -> None:
        self._change = change
        self._before = change.shared(suites_of)[0]
        self._imports = cache(self._find_imports)

    @cached_property
    def texts(self) -> dict[str, bytes]:
        tree = self._change.before
        files = ((path, tree.get(path)) for path in sorted(filter(is_code, tree.paths())))
        return {path: file.data for path, file in files if file}

    def of(self, other: str) -> Iterator[str]:
        folder, name = posixpath.split(other)
        is_package = name.startswith(("__init__.", "index."))
        stem = posixpath.basename(folder) if is_package else name.partition(".")[0]
        word = os.fsencode(stem)
        for path, text in self.texts.items():
            is_python = path.endswith(".py")
            is_below = f"/{path}".startswith(posixpath.join("/", folder, ""))
            if not is_code(other):  # A data file.
                uses = word in text
            elif is_python != other.endswith(".py"):
                uses = False
            elif is_below and (name == "conftest.py" or (is_package and b"from ." in text)):
                uses = True
            else:
                may_import = word in text or (is_package and is_below)
                uses = may_import and (stem if is_python else other) in self._imports(path)
            if uses and path != other:
                yield path

    def _find_imports(self, path: str) -> set[str]:
        """The words in Python's imports, or the paths in JavaScript's. No file is parsed for it."""
        if path.endswith(".py"):
            return words_of(b" ".join(_IMPORTING.findall(self.texts[path])))
        modules = map(os.fsdecode, _RELATIVE.findall(self.texts[path]))
        return {guess for module in modules for guess in module_paths(path, module)}

    def spread(self, changed: Mapping[str, Reach]) -> dict[str, Reach]:
        """`changed`, and what it reaches through conftest.py, helpers, base classes and data."""
        reaches, inherited = dict(changed), dict[str, Reach]()
        pending = dict.fromkeys(changed)
        while pending:
            other, _ = pending.popitem()
            offered = self._offered(other, reaches[other])
            for path in self.of(other) if offered else ():
                known = inherited.get(path, Reach())
                used = offered.names & words_of(self.texts[path]) if offered.names else set()
                used |= offered.names if _TAKES_ALL.search(self.texts[path]) else set()
                inherited[path] = known | replace(offered, names=used)
                if inherited[path] != known and path not in self._change.skipped:
                    reaches[path] = self._within(path, inherited[path], changed.get(path, Reach()))
                    if self.is_shared(path):
                        pending[path] = None
        return reaches

    def is_shared(self, path: str) -> bool:
        """Spares the search for users of each of a thousand test files."""
        stem = posixpath.basename(path).partition(".")[0]
        return not self._before.collects(path) or stem in self._imported_tests

    @cached_property
    def _imported_tests(self) -> set[str]:
        lines = (line for text in self.texts.values() for line in _IMPORTING.findall(text))
        return words_of(b" ".join(lines))

    def _within(self, path: str, inherited: Reach, own: Reach) -> Reach:
        found = inherited | own
        if inherited.names and not found.everything:
            change = self._change
            old, new = (read(change, tree, path) for tree in (change.before, change.after))
            found |= reach_of(old, new, inherited.names)
        return found

    def _offered(self, path: str, reach: Reach) -> Reach:
        """The part of a file's reach that the files which use it get."""
        if not path.endswith(".py") and self._before.collects(path):
            return Reach()
        offered = replace(reach, is_automatic=False, all_own=False)
        if reach.is_automatic and not reach.everything:
            is_conftest = posixpath.basename(path) == "conftest.py"
            offered |= (
                effect_on_every_test(self._change, path) if is_conftest else Reach(everything=True)
            )
        return offered
