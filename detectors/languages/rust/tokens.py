"""The text inside macros and attributes, which the grammar leaves as bare tokens."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node, Parser, Range

from redhand.languages.rust import LANGUAGE, QUOTED
from redhand.syntax.parsing import load_grammar

_TOKEN = re.compile(rf"(?s)b?(?:{QUOTED.decode()})|\d\w*(?:\.\d\w*)?|'?\w+|::|[=-]>|\S")
_DEPTHS = {**dict.fromkeys("([{", 1), **dict.fromkeys(")]}", -1)}


class Token(NamedTuple):
    """A word, a literal or a sign; or a pair of brackets with all that they hold."""

    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_group(self) -> bool:
        return self.text[0] in "([{"


def tokens_of(text: str) -> list[Token]:
    found, depth, start = [], 0, 0
    for token in _TOKEN.finditer(text):
        start = start if depth else token.start()
        depth += _DEPTHS.get(token[0], 0)
        if not depth and not token[0].startswith(("//", "/*")):
            found.append(Token(text[start : token.end()], start))
    return found


def split(text: str, separator: str) -> list[str]:
    """At each `separator` outside brackets and strings."""
    pieces, start = [], 0
    for token in tokens_of(text):
        if token.text == separator:
            pieces.append(text[start : token.start])
            start = token.end
    return [*pieces, text[start:]]


def words(text: str) -> Iterator[str]:
    """Every token, without comments or layout."""
    return (token[0] for token in _TOKEN.finditer(text) if not token[0].startswith(("//", "/*")))


def parse_fragment(text: str, line: int) -> Node | None:
    """Statements or items, numbered from `line`. None if they have a syntax error."""
    data = text.encode("utf-8", "replace")
    whole = Range((line - 1, 0), (line + data.count(b"\n"), 0), 0, len(data))
    parser = Parser(load_grammar(LANGUAGE.grammars[".rs"]), included_ranges=[whole])
    root = parser.parse(data).root_node
    return None if root.has_error else root
