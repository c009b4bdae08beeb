"""Parse a file once, within limits, and say why when it cannot be read."""

from __future__ import annotations

import posixpath
import re
import threading
from collections import OrderedDict
from collections.abc import Callable
from enum import StrEnum
from functools import cache, cached_property
from typing import Any, TypeVar

import tree_sitter
from tree_sitter import Node

from redhand.analysis.protocol import Change
from redhand.model import FileMode, Tree
from redhand.text import decode

from .imports import Imports
from .nodes import line_of

T = TypeVar("T")

MAX_BYTES = 2_000_000
MAX_DEPTH = 150  # Leaves room for four Python frames a level in code that recurses over a tree.
_CACHED_BYTES = 8_000_000  # Of source text; the trees take some forty times as much.
_ENTRY_BYTES = 500
# In these, plain ASCII inside a comment can spell a line break.
_ESCAPING_CODEC = re.compile(
    rb"(?i)(?:[^\n]*\n)?[ \t\f]*#[^\n]*?coding[:=][ \t]*"
    rb"(u(?:tf)?[-_]?7|[\w-]*(?:escape|utf[-_]?7)|hz[\w-]*|punycode|idna)(?![\w-])"
)
# Forms that a grammar takes for something else, with no error to show for it.
_MISREAD = {
    "python": re.compile(rb"type(?<![^\s]type)\([\w.]+\)\.\w+ ="),
    **dict.fromkeys(
        ("tsx", "typescript"), re.compile(rb"<(?:\s*(?:typeof )?import\(|(?<=\w<)[^`<]*>`)")
    ),
}


class Language(StrEnum):
    PYTHON = "python"
    JAVASCRIPT = "javascript"  # TypeScript too.
    BASH = "bash"


# JavaScript may hold JSX, while TypeScript's `<T>value` casts need the grammar without it.
_GRAMMARS = {
    ".py": "python",
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs", ".tsx"), "tsx"),
    **dict.fromkeys((".ts", ".mts", ".cts"), "typescript"),
    **dict.fromkeys((".sh", ".bash"), "bash"),
}
_LANGUAGES = {
    "python": Language.PYTHON,
    "tsx": Language.JAVASCRIPT,
    "typescript": Language.JAVASCRIPT,
    "bash": Language.BASH,
}


class Unreadable(Exception):
    """The message is the reason, as the list of skipped files shows it."""


class Source:
    """A parsed text. Files with the same content share one, so it holds no path."""

    def __init__(self, data: bytes, grammar: str) -> None:
        self.data = data
        self.language = _LANGUAGES[grammar]
        self._tree = _tree(data, grammar)
        self.root: Node = self._tree.root_node
        self._derived: dict[Callable[[Source], Any], Any] = {}
        if _deeper_than_limit(self.root, "list" if grammar == "bash" else "union_type"):
            raise Unreadable(f"nested more than {MAX_DEPTH} levels deep")

    @cached_property
    def imports(self) -> Imports:
        return Imports(self.root)

    @cached_property
    def lines(self) -> list[str]:
        return decode(self.data).split("\n")

    def excerpt(self, line: int) -> str:
        """The text of a line, counted from 1."""
        return self.lines[line - 1][:400].rstrip() if 0 < line <= len(self.lines) else ""

    def derived(self, build: Callable[[Source], T]) -> T:
        """`build(self)`, kept for as long as the tree is. Treat the result as read-only."""
        if build not in self._derived:
            self._derived[build] = build(self)
        result: T = self._derived[build]
        return result


def language_of(path: str) -> Language | None:
    return _LANGUAGES.get(_GRAMMARS.get(posixpath.splitext(path)[1], ""))


def read(change: Change, tree: Tree, path: str) -> Source | None:
    """`path` in `change.before` or `change.after`.

    None if it is absent, in no language that we parse, or unreadable. A changed file that is
    unreadable is listed as skipped.
    """
    file = tree.get(path) if language_of(path) else None
    if file is None:
        return None
    try:
        if file.mode is FileMode.LINK:
            raise Unreadable("a symbolic link")
        return parse(path, file.data)
    except Unreadable as reason:
        if path in change.shared(_changed_paths):
            change.skip(
                path, f"{reason} before the change" if tree is change.before else f"{reason}"
            )
        return None


def parse(path: str, data: bytes) -> Source:
    """Raises Unreadable for anything but a whole file, free of errors and within the limits."""
    grammar = _GRAMMARS.get(posixpath.splitext(path)[1])
    if grammar is None:
        raise Unreadable("not in a language that redhand parses")
    if grammar == "python" and (cookie := _ESCAPING_CODEC.match(data)):
        raise Unreadable(f"declares the encoding {decode(cookie[1])}, which can hide code")
    source = _CACHE.get(data, grammar)
    if source.root.has_error:
        raise Unreadable(f"syntax error on line {line_of(_first_error(source.root))}")
    return source


def parse_text(text: str, language: Language) -> Source | None:
    """A fragment, such as a typed command. Errors stay in the tree; None is past the limits."""
    grammar = "tsx" if language is Language.JAVASCRIPT else language.value
    try:
        return _CACHE.get(text.encode("utf-8", "replace"), grammar)
    except Unreadable:
        return None


class _Cache:
    """The most recently used trees, bounded by the size of their text."""

    def __init__(self) -> None:
        self._sources: OrderedDict[tuple[bytes, str], Source] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def get(self, data: bytes, grammar: str) -> Source:
        if len(data) > MAX_BYTES:
            raise Unreadable(f"larger than {MAX_BYTES:,} bytes")
        if b"\0" in data:
            raise Unreadable("binary")
        key = (data, grammar)
        with self._lock:
            if key not in self._sources:
                text = data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
                if grammar != "bash":  # To Python and JavaScript a lone CR ends a comment.
                    text = text.replace(b"\r", b"\n")
                self._sources[key] = Source(text, grammar)
                self._size += len(data) + _ENTRY_BYTES
            self._sources.move_to_end(key)
            while self._size > _CACHED_BYTES:
                (oldest, _), _ = self._sources.popitem(last=False)
                self._size -= len(oldest) + _ENTRY_BYTES
            return self._sources[key]


_CACHE = _Cache()


def _changed_paths(change: Change) -> frozenset[str]:
    return frozenset(change.paths)


def _tree(data: bytes, grammar: str) -> tree_sitter.Tree:
    tree = tree_sitter.Parser(_grammar(grammar)).parse(data)
    if grammar == "bash" or not (tree.root_node.has_error or _MISREAD[grammar].search(data)):
        return tree
    from . import python_gaps, recovery, typescript_gaps  # Few files need them.

    gaps = python_gaps.GAPS if grammar == "python" else typescript_gaps.GAPS
    other = recovery.recover(_grammar(grammar), data, gaps)
    if other is None or (other.root_node.has_error and not tree.root_node.has_error):
        return tree
    return other


@cache
def _grammar(name: str) -> tree_sitter.Language:
    if name == "python":
        import tree_sitter_python

        return tree_sitter.Language(tree_sitter_python.language())
    if name == "bash":
        import tree_sitter_bash

        return tree_sitter.Language(tree_sitter_bash.language())
    import tree_sitter_typescript as typescript

    load = typescript.language_tsx if name == "tsx" else typescript.language_typescript
    return tree_sitter.Language(load())


def _deeper_than_limit(root: Node, chain: str) -> bool:
    """A `chain` nests once for each link, as in `a && b && c`, and nothing recurses over it."""
    pending = [(root, 1)]
    while pending:
        node, depth = pending.pop()
        if depth > MAX_DEPTH:
            return True
        # A subtree cannot be deeper than it has nodes, which spares nearly the whole walk.
        room = MAX_DEPTH - depth
        below = depth + (node.type != chain)
        pending += [(c, below) for c in node.named_children if c.descendant_count > room]
    return False


def _first_error(node: Node) -> Node:
    while not node.is_error:
        inner = next((child for child in node.children if child.has_error), None)
        if inner is None:
            break
        node = inner
    return node
