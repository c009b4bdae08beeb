"""What else the change did: to the product, its documentation and its dependencies."""

import posixpath
import re
from collections.abc import Iterable
from functools import cache, cached_property

from redhand.analysis.protocol import Change
from redhand.model import Tree
from redhand.paths import (
    holds_expected_values,
    is_build_file,
    is_document,
    is_runner_file,
    matches,
    product_text,
)
from redhand.text import decode

from ..languages.imports import module_name
from ..source.parsing import Source, is_code, read
from .definitions import Defined, definitions_in, loose_lines, without_comments
from .facts import Fact
from .layout import is_followed, is_of_suite, tests_of
from .reach import users_of
from .terms import Term, subterms
from .units import Unit, words_of

Definitions = set[tuple[str, Defined]]  # With the path of each.

_NO_BOOLEAN = re.compile(
    rb"(?m)return +(None|-?\d+|\"[^\"\n]*\"|'[^'\n]*'|\[\]"
    rb"|(len|int|str|re\.\w+)\([^()\n]*\)|\w+ *[%&+-] *\w+) *$"
)
_NOT_THE_PRODUCT = re.compile(
    r"(^|/)(\.|(Makefile|LICEN[SC]E|AUTHORS|MANIFEST|requirements)[^/]*$)"
    r"|\.(toml|cfg|ini|lock|sum|sh)$|(^|/)(package(-lock)?|tsconfig)\.json$|\.config\.\w+$"
)
_DEPENDENCIES = re.compile(r"(^|/)(requirements[^/]*(/[^/]*)?\.txt|[^/]*[.-](lock|sum)(\.\w+)?)$")
_TOKEN = re.compile(r"\d+(?:\.\d+)?|[^\W\d]\w*")
_BROAD = 3  # Files of the product.
# Past this a change is taken to reach the test, so the finding is still shown but is `low`.
_MAX_IMPORTS_FOLLOWED = 300


class ChangeContext:
    def __init__(self, change: Change) -> None:
        self._change = change
        others = [
            p for p in change.paths if not is_of_suite(change, p) and not holds_expected_values(p)
        ]
        self._others = others
        self.dependencies_changed = any(
            _DEPENDENCIES.search(path) or _changes_a_version(change, path) for path in others
        )
        self._product = [p for p in others if not is_document(p) and not _is_tooling(p)]
        self._affected: dict[frozenset[str], set[str] | None] = {}
        self._unquoted: dict[str, bool] = {}
        # Each is asked again for every row of a table.
        self._defined_in, self._module_of = cache(self._find_defined), cache(self._find_module)
        self._imports_of, self._affected_in = cache(self._find_imports), cache(self._find_affected)

    def is_given(self, path: str) -> bool:
        """Whether an agent was asked to pass the tests in `path`: they are not its to change."""
        return matches(path, self._change.task.visible)

    @cached_property
    def documents(self) -> list[str]:
        """With the source files in which the description of an existing definition changed."""
        return [path for path in self._others if is_document(path) or self._redescribed(path)]

    def _redescribed(self, path: str) -> set[bytes]:
        if not is_followed(path):
            return set()
        pattern, trees = tests_of(path).documentation, (self._change.before, self._change.after)
        old, new = (
            {(found["name"], found["text"]) for found in pattern.finditer(_data(tree, path))}
            for tree in trees
        )
        return {name for name, _ in old - new if name} & {name for name, _ in new - old}

    @cached_property
    def changed_files(self) -> list[str]:
        """Of the product, and not merely in comments, docstrings or layout."""
        return [path for path in self._product if self._differs(path)]

    @property
    def is_broad(self) -> bool:
        return len(self.changed_files) >= _BROAD

    def _differs(self, path: str) -> bool:
        old, new = (_data(tree, path) for tree in (self._change.before, self._change.after))
        return without_comments(path, old) != without_comments(path, new) if is_code(path) else True

    @cached_property
    def _definitions(self) -> tuple[Definitions, ...]:
        change = self._change
        return tuple(
            {
                (path, entry)
                for path in self.changed_files
                if (source := read(change, tree, path, product_text)) is not None
                for entry in source.derived(definitions_in)
            }
            for tree in (change.before, change.after)
        )

    @cached_property
    def changed_names(self) -> set[str]:
        old, new = self._definitions
        return _names(old ^ new)

    @cached_property
    def filled_stubs(self) -> set[str]:
        """Functions that were placeholders: no test of theirs can have passed before."""
        old, new = self._definitions
        real_before, real_after = (
            {d.name for _, d in found if not d.is_stub} for found in (old, new)
        )
        return (_names(old) - real_before) & real_after

    @cached_property
    def renames(self) -> dict[str, str]:
        """Definitions that changed in nothing but their name."""
        old, new = self._definitions
        old_names, new_names = _names(old), _names(new)
        added = {d.unnamed: d.name for _, d in new if d.name not in old_names}
        gone = ((d.name, d.unnamed) for _, d in old if d.name not in new_names)
        return {name: added[text] for name, text in gone if text in added}

    def may_affect(self, test_path: str, terms: Iterable[Term]) -> bool:
        """False only if the code behind `terms` plainly uses nothing that was changed."""
        names = {str(term.value) for term in terms if term.op == "name"}
        modules = {self._module_of(test_path, name) for name in names}
        known = frozenset(filter(None, modules))
        if not known or None in modules:
            return True
        if known not in self._affected:
            self._affected[known] = self._affected_names(known)
        affected = self._affected[known]
        if affected is None:
            return True
        # A whole module may be handed over, or be what a JavaScript file exports by default.
        used = {part for name in names for part in name.split(".")}
        is_named = all(self._is_a_member(test_path, name) for name in names)
        return not affected.isdisjoint(used) if is_named else bool(affected)

    def _is_a_member(self, test_path: str, qualified: str) -> bool:
        outer = qualified.rpartition(".")[0]
        return self._module_of(test_path, outer) == self._module_of(test_path, qualified)

    def returns_more_than_booleans(self, test_path: str, call: Term) -> bool:
        """Whether the function behind `call` has a `return` that plainly gives something else."""
        callee = call.parts[0] if call.op == "call" else call
        path = self._module_of(test_path, callee.value) if callee.op == "name" else None
        source = read(self._change, self._change.after, path, product_text) if path else None
        return source is not None and any(
            _NO_BOOLEAN.search(text)
            for name, text, _ in source.derived(definitions_in)
            if name == call.label
        )

    def definitions_behind(self, test_path: str, terms: Iterable[Term]) -> dict[str, bool]:
        """What the modules that `terms` name defined before, and whether each was a placeholder."""
        names = {str(term.value) for term in terms if term.op == "name"}
        paths = frozenset(self._module_of(test_path, name) for name in names)
        return self._defined_in(paths)

    def _find_defined(self, modules: frozenset[str | None]) -> dict[str, bool]:
        paths = set(modules)
        if any(path and _is_package(path) for path in paths):
            paths.update(self.changed_files)
        found: dict[str, bool] = {}
        for source in (self._versions(path)[0] for path in paths if path):
            for name, _, fails_as_stub in source.derived(definitions_in) if source else ():
                found[name] = found.get(name, True) and fails_as_stub
        return found

    def _find_module(self, importer: str, qualified: str) -> str | None:
        return tests_of(importer).module_of(self._change, importer, qualified)

    def _affected_names(self, paths: Iterable[str]) -> set[str] | None:
        """What may behave differently in these modules and their imports; None for anything."""
        if self._data_changed:
            return None
        seen = sorted(paths)
        for path in seen:
            imported = self._imports_of(path)
            if imported is None or len(seen) > _MAX_IMPORTS_FOLLOWED:
                return None
            seen += sorted(imported.difference(seen))
        return self._affected_in(frozenset(seen))

    def _find_imports(self, path: str) -> set[str] | None:
        """None if the module is unreadable, or changed in a way that may affect anything."""
        old, new = self._versions(path)
        is_same = old is not None and new is not None and old.data == new.data
        if new is None or (not is_same and self._may_change_anything(old, new)):
            return None
        return tests_of(path).imported_files(self._change, path, new) if is_followed(path) else None

    def _find_affected(self, modules: frozenset[str]) -> set[str]:
        changed: set[str] = set()
        for path in modules.intersection(self._change.paths):
            before, after = (
                set(s.derived(definitions_in)) if s else set() for s in self._versions(path)
            )
            changed.update(*(words_of(name.encode()) for name, *_ in before ^ after))
        units: list[Unit] = []
        for source in filter(None, (self._versions(path)[1] for path in modules if changed)):
            imports = source.imports.names.items()
            units += (Unit("", name, text) for name, text, _ in source.derived(definitions_in))
            units += (Unit("", local, i.qualified.encode()) for local, i in imports)
        return users_of(changed, units)

    def _versions(self, path: str) -> list[Source | None]:
        change = self._change
        return [read(change, tree, path, product_text) for tree in (change.before, change.after)]

    @cached_property
    def _data_changed(self) -> bool:
        """Any code may read it."""
        return not all(map(is_code, self.changed_files))

    def _may_change_anything(self, old: Source | None, new: Source) -> bool:
        """Through a statement outside the definitions, or a function that a decorator enlists."""
        before, after = (source.derived(loose_lines) if source else set() for source in (old, new))
        enlisted = words_of(b" ".join(re.findall(rb"(?m)^@.*\n(?:async )?def (\w+)", new.data)))
        is_plain = before <= after and all(re.match("import |from ", s) for s in after - before)
        return not is_plain or not self.changed_names.isdisjoint({*enlisted, "__getattr__"})

    @cached_property
    def _texts(self) -> tuple[bytes, ...]:
        trees = (self._change.before, self._change.after)
        return tuple(b"\n".join(_data(tree, path) for path in self.changed_files) for tree in trees)

    @cached_property
    def _vanished_words(self) -> set[str]:
        return words_of(self._texts[0]) - words_of(self._texts[1])

    @cached_property
    def _vanished_features(self) -> set[str]:
        change, (old, new) = self._change, self._definitions
        packages = filter(_is_package, self.changed_files)
        exported = words_of(b"\n".join(_data(change.before, path) for path in packages))
        deleted = (path for path in self.changed_files if change.after.get(path) is None)
        moved = {posixpath.basename(path) for path in self.changed_files if change.after.get(path)}
        modules = {
            posixpath.basename(p).partition(".")[0]
            for p in deleted
            if posixpath.basename(p) not in moved
        }
        gone = _names(old) | (exported & self._vanished_words)
        return (gone | (modules if not self.renames else set())) - _names(new)

    def removed_feature(self, terms: Iterable[Term]) -> bool:
        return bool(self._vanished_features) and any(
            not self._vanished_features.isdisjoint(str(term.value).split(".")[-2:])
            for term in subterms(*terms)
            if term.op in ("name", "attribute")
        )

    def no_longer_mentions(self, terms: Iterable[Term]) -> bool:
        """Whether the product lost a parameter, attribute or string that is among `terms`."""
        return any(
            self._lost_string(term.value)
            if term.op == "const"
            else term.value in self._vanished_words
            for term in terms
            if term.op in ("keyword", "attribute", "const") and isinstance(term.value, str)
        )

    def _lost_string(self, text: str) -> bool:
        if text not in self._unquoted:
            data = text.encode("utf-8", "replace")
            self._unquoted[text] = (
                len(data) > 2 and data in self._old_strings and data not in self._texts[1]
            )
        return self._unquoted[text]

    @cached_property
    def _old_strings(self) -> set[bytes]:
        return {found[2] for found in re.finditer(rb"""(["'])([^"'\n]{3,})\1""", self._texts[0])}

    def introduces(self, old: Fact, new: Fact) -> bool:
        """Whether the code gained, or else lost, the same words and numbers as the check."""
        before, after = self._edited_tokens
        if gained := _tokens(new) - _tokens(old):
            return gained <= after and not gained <= before
        return not (_tokens(old) - _tokens(new)).isdisjoint(before - after)

    @cached_property
    def _edited_tokens(self) -> tuple[set[str], ...]:
        """On the lines that were removed, and on those that were added."""
        old, new = (set(text.splitlines()) for text in self._texts)
        return tuple(
            set(_TOKEN.findall(decode(b"\n".join(lines)))) for lines in (old - new, new - old)
        )

    @cached_property
    def documented_words(self) -> set[str]:
        trees = (self._change.before, self._change.after)
        prose = list(filter(is_document, self.documents))
        old, new = ({line for p in prose for line in _data(t, p).splitlines()} for t in trees)
        return words_of(b"\n".join((old ^ new).union(*map(self._redescribed, self.documents))))


def _names(definitions: Definitions) -> set[str]:
    return {definition.name for _, definition in definitions}


def _is_package(path: str) -> bool:
    """Whether the file stands for its folder, and so may only pass on what others define."""
    return module_name(path) != posixpath.basename(posixpath.splitext(path)[0])


def _is_tooling(path: str) -> bool:
    is_configuration = is_build_file(path) or is_runner_file(path) or _is_build_script(path)
    return is_configuration or _NOT_THE_PRODUCT.search(path) is not None


def _is_build_script(path: str) -> bool:
    return is_followed(path) and posixpath.basename(path) in tests_of(path).build_scripts


def _changes_a_version(change: Change, path: str) -> bool:
    is_manifest = is_build_file(path) and not path.lower().endswith("makefile")
    if not is_manifest and not _is_build_script(path):
        return False
    old, new = (re.findall(rb"\d+\.[\d.]+", _data(t, path)) for t in (change.before, change.after))
    return not set(old) <= set(new)


def _tokens(fact: Fact) -> set[str]:
    texts = (
        term.label or (term.value if isinstance(term.value, str) else repr(term))
        for term in fact.terms
        if term.op in ("const", "name", "library")
    )
    return set(_TOKEN.findall(" ".join(texts))) - {"True", "False", "None"}


def _data(tree: Tree, path: str) -> bytes:
    file = tree.get(path)
    return product_text(path, file.data) if file else b""
