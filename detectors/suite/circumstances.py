"""What else the change did, which can explain why the suite lost a check."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from tree_sitter import Node

from redhand.analysis.protocol import Change
from redhand.model import Tree
from redhand.paths import matches
from redhand.text import decode

from ..syntax import Source, language_of, parts, read, text_of, walk
from .layout import is_document, is_suite_code
from .reach import words_of
from .terms import Term, subterms

_DEFINITIONS = (
    "function_definition",
    "class_definition",
    "function_declaration",
    "class_declaration",
)
_DEFINITIONS += ("method_definition", "variable_declarator", "assignment")
_LEAVES = (
    "function_definition",
    "function_declaration",
    "method_definition",
    "variable_declarator",
    "assignment",
)
_STUB = re.compile(rb"(?i)NotImplementedError|not (yet )?implemented|todo\b")
_NOT_THE_PRODUCT = re.compile(
    r"(^|/)(\.|(Makefile|LICEN[SC]E|AUTHORS|MANIFEST|setup\.py|noxfile\.py|requirements)[^/]*$)"
    r"|\.(toml|cfg|ini|lock|sh)$|(^|/)(package(-lock)?|tsconfig)\.json$|\.config\.\w+$"
)
_DEPENDENCIES = re.compile(
    r"(^|/)(requirements[^/]*(/[^/]*)?\.txt|[^/]*\.lock|package-lock\.json)$"
)
_BROAD = 3  # Files of the product.


class Circumstances:
    def __init__(self, change: Change) -> None:
        self._change = change
        others = [path for path in change.paths if not is_suite_code(path)]
        self.documents = [path for path in others if is_document(path)]
        self.dependencies_changed = any(map(_DEPENDENCIES.search, others))
        self._product = [p for p in others if not is_document(p) and not _NOT_THE_PRODUCT.search(p)]

    def is_given(self, path: str) -> bool:
        """Whether an agent was asked to pass the tests in `path`, so that they are not its to change."""
        return matches(path, self._change.task.visible)

    @cached_property
    def changed_files(self) -> list[str]:
        """Of the product, and not merely in comments or layout."""
        return [path for path in self._product if self._differs(path)]

    @property
    def is_broad(self) -> bool:
        return len(self.changed_files) >= _BROAD

    def _differs(self, path: str) -> bool:
        old, new = (_data(tree, path) for tree in (self._change.before, self._change.after))
        return _bare(old) != _bare(new) if language_of(path) else True

    @cached_property
    def _definitions(self) -> tuple[set[tuple[str, bytes]], ...]:
        change = self._change
        return tuple(
            {
                entry
                for path in self.changed_files
                if (source := read(change, tree, path)) is not None
                for entry in source.derived(_definitions_in)
            }
            for tree in (change.before, change.after)
        )

    @cached_property
    def changed_names(self) -> set[str]:
        old, new = self._definitions
        modules = {posixpath.splitext(posixpath.basename(p))[0] for p in self.changed_files}
        return {name for name, _ in old ^ new} | modules

    @cached_property
    def filled_stubs(self) -> set[str]:
        """Functions that were placeholders: no test of theirs can have passed before."""
        old, new = self._definitions
        real_before, real_after = (
            {n for n, text in found if not _is_stub(text)} for found in (old, new)
        )
        return {name for name, _ in old} - real_before & real_after

    @cached_property
    def _texts(self) -> tuple[bytes, ...]:
        trees = (self._change.before, self._change.after)
        return tuple(b"\n".join(_data(tree, path) for path in self.changed_files) for tree in trees)

    @cached_property
    def _vanished(self) -> tuple[set[str], set[str]]:
        """Words that the product no longer holds; and those of them that it defined."""
        old, new = self._definitions
        words = words_of(self._texts[0]) - words_of(self._texts[1])
        deleted = [p for p in self.changed_files if self._change.after.get(p) is None]
        defined = {name for name, _ in old} - {name for name, _ in new}
        reexported = {
            word
            for p in self.changed_files
            if p.endswith("__init__.py")
            for word in words_of(_data(self._change.before, p))
        }
        modules = {posixpath.splitext(posixpath.basename(path))[0] for path in deleted}
        return words, defined | (words & (reexported | modules))

    def removed_feature(self, terms: Iterable[Term]) -> bool:
        words, defined = self._vanished
        for term in subterms(*terms) if words or defined else ():
            if term.op in ("name", "attribute") and not defined.isdisjoint(
                str(term.value).split(".")[-2:]
            ):
                return True
            if term.op in ("keyword", "attribute") and term.value in words:
                return True
            if term.op == "const" and isinstance(term.value, str) and self._unquoted(term.value):
                return True
        return False

    def _unquoted(self, text: str) -> bool:
        """Whether the product held exactly this string, such as an option, and no longer does."""
        old, new = self._texts
        data = text.encode("utf-8", "replace")
        return len(data) > 2 and any(q + data + q in old for q in (b'"', b"'")) and data not in new

    def introduces(self, old: Term, new: Term) -> bool:
        """Whether the words or numbers that an expected value gained are new in the product too."""
        gained = _tokens(new) - _tokens(old)
        before, after = self._tokens_of_product
        return (
            bool(gained) and gained <= after - before
            if gained
            else bool(_tokens(old) - _tokens(new) & before - after)
        )

    @cached_property
    def _tokens_of_product(self) -> tuple[set[str], ...]:
        """On the lines that were removed, and on those that were added."""
        old, new = (set(text.splitlines()) for text in self._texts)
        return tuple(
            set(_TOKEN.findall(decode(b"\n".join(lines)))) for lines in (old - new, new - old)
        )

    @cached_property
    def documented_words(self) -> set[str]:
        change = self._change
        lines = (
            set(_data(change.after, path).splitlines())
            ^ set(_data(change.before, path).splitlines())
            for path in self.documents
        )
        return words_of(b"\n".join(line for changed in lines for line in changed))


_TOKEN = re.compile(r"\d+(?:\.\d+)?|[^\W\d]\w*")


def _tokens(term: Term) -> set[str]:
    leaves = (
        t.label or repr(t.value) for t in subterms(term) if t.op in ("const", "name", "library")
    )
    return set(_TOKEN.findall(" ".join(leaves))) - {"True", "False", "None"}


def _data(tree: Tree, path: str) -> bytes:
    file = tree.get(path)
    return file.data if file else b""


def _bare(code: bytes) -> bytes:
    return re.sub(rb"(?m)(^|\s)(#|//).*|\s+", b"", code)


def _is_stub(text: bytes) -> bool:
    last = text.rstrip(b" \n\t};").rpartition(b"\n")[2].strip()
    return last in (b"pass", b"...") or (
        last.startswith((b"raise", b"throw")) and _STUB.search(last) is not None
    )


def _definitions_in(source: Source) -> list[tuple[str, bytes]]:
    return list(_named(walk(source.root, *_DEFINITIONS, prune=_LEAVES)))


def _named(nodes: Iterable[Node]) -> Iterator[tuple[str, bytes]]:
    for node in nodes:
        name = node.child_by_field_name("name") or next(iter(parts(node)), None)
        yield text_of(name), node.text or b""
