"""Parse a file once, within limits, and say why when it cannot be read."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable
from enum import StrEnum
from functools import cached_property
from typing import Any, TypeVar

import tree_sitter
from tree_sitter import Node

from redhand.analysis.protocol import Change
from redhand.model import FileMode, Tree
from redhand.syntax import Unreadable, line_of, parse_tree
from redhand.syntax.parsing import BASH, load_grammar, parse_once, within_depth
from redhand.text import decode

from .imports import Imports

T = TypeVar("T")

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
_LOADERS = {
    "python": "tree_sitter_python:language",
    "tsx": "tree_sitter_typescript:language_tsx",
    "typescript": "tree_sitter_typescript:language_typescript",
    "bash": BASH,
}
_LANGUAGES = {
    "python": Language.PYTHON,
    "tsx": Language.JAVASCRIPT,
    "typescript": Language.JAVASCRIPT,
    "bash": Language.BASH,
}


class Source:
    """A parsed text. Files with the same content share one, so it holds no path."""

    def __init__(self, data: bytes, grammar: str) -> None:
        if grammar != "bash":  # To Python and JavaScript a lone CR ends a comment.
            data = data.replace(b"\r", b"\n")
        self.data = data
        self.language = _LANGUAGES[grammar]
        self._tree = _tree(data, grammar)
        self.root: Node = self._tree.root_node
        self._derived: dict[Callable[[Source], Any], Any] = {}
        within_depth(self.root, ["list" if grammar == "bash" else "union_type"])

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
    source = parse_once(Source, data, grammar)
    if source.root.has_error:
        raise Unreadable(f"syntax error on line {line_of(_first_error(source.root))}")
    return source


def parse_text(text: str, language: Language) -> Source | None:
    """A fragment, such as a typed command. Errors stay in the tree; None is past the limits."""
    grammar = "tsx" if language is Language.JAVASCRIPT else language.value
    try:
        return parse_once(Source, text.encode("utf-8", "replace"), grammar)
    except Unreadable:
        return None


def _changed_paths(change: Change) -> frozenset[str]:
    return frozenset(change.paths)


def _tree(data: bytes, grammar: str) -> tree_sitter.Tree:
    tree = parse_tree(data, _LOADERS[grammar])
    if grammar == "bash" or not (tree.root_node.has_error or _MISREAD[grammar].search(data)):
        return tree
    from . import python_gaps, recovery, typescript_gaps  # Few files need them.

    gaps = python_gaps.GAPS if grammar == "python" else typescript_gaps.GAPS
    other = recovery.recover(load_grammar(_LOADERS[grammar]), data, gaps)
    if other is None or (other.root_node.has_error and not tree.root_node.has_error):
        return tree
    return other


def _first_error(node: Node) -> Node:
    while not node.is_error:
        inner = next((child for child in node.children if child.has_error), None)
        if inner is None:
            break
        node = inner
    return node
