"""Parse valid code that the grammars lack, by showing the parser a form that they have.

A stand-in is as long as the text that it covers, and the tree keeps the real text, so lines,
columns and excerpts are the file's own. Patterns only propose stand-ins. One is kept if it lands
in the kind of node that it was meant for, and the result counts only if it has no error at all:
the parser's own guesses around an error can drop a test or swallow a statement.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from tree_sitter import Language, Node, Parser, Range, Tree

Place = Callable[[Node], bool]

_ROUNDS = 8  # Two are usual. Past the last, the file is listed as unreadable.


class StandIn(NamedTuple):
    start: int
    text: bytes
    belongs: Place  # Asked of the smallest node that spans the text.


class Gaps(NamedTuple):
    """What one grammar lacks."""

    known: Callable[[bytes], Iterable[StandIn]]
    in_types: Callable[[bytes, Node], Iterable[StandIn]]  # For whatever errors remain.

    def repaired(self, tree: Tree, language: Language, data: bytes) -> Tree:
        """A better tree than `tree`, which is of `data` as it stands, if there is one."""
        other = recover(language, data, self)
        if other is None or (other.root_node.has_error and not tree.root_node.has_error):
            return tree
        return other


def recover(language: Language, data: bytes, gaps: Gaps) -> Tree | None:
    """The tree of `data`, which may still have errors; None if the stand-ins do not settle."""
    chosen = list(gaps.known(data))
    tried = set(chosen)
    for _ in range(_ROUNDS):
        tree = _parse(language, data, chosen)
        root = tree.root_node
        more = [s for s in gaps.in_types(data, root) if s not in tried] if root.has_error else []
        kept = chosen + more if more else [s for s in chosen if _belongs(root, s)]
        if len(kept) == len(chosen):
            return tree
        chosen = kept
        tried.update(more)
    return None


def matching(data: bytes, pattern: bytes, start: bytes, belongs: Place) -> Iterator[StandIn]:
    """Cover group 1 of each match with `start` and then blanks."""
    for found in re.finditer(pattern, data):
        yield StandIn(found.start(1), start + blank(found[1][len(start) :]), belongs)


def blank(text: bytes) -> bytes:
    return re.sub(rb"[^\n]", b" ", text)


def at(*types: str) -> Place:
    return lambda node: node.type in types


def under(*types: str) -> Place:
    return lambda node: node.parent is not None and node.parent.type in types


def _belongs(root: Node, stand_in: StandIn) -> bool:
    end = stand_in.start + len(stand_in.text)
    node = root.descendant_for_byte_range(stand_in.start, end)
    return node is not None and stand_in.belongs(node)


def _parse(language: Language, data: bytes, stand_ins: list[StandIn]) -> Tree:
    shown = bytearray(data)
    for start, text, _ in stand_ins:
        shown[start : start + len(text)] = text
    return parse_as(language, data, shown)


def parse_as(language: Language, data: bytes, shown: bytearray) -> Tree:
    """The tree of `shown`, which is as long as `data`, with the text of `data` in its nodes."""
    tree = Parser(language, included_ranges=_ranges(data, shown)).parse(shown)
    shown[:] = data  # Nodes read their text from this buffer.
    return tree


def _ranges(data: bytes, shown: bytearray) -> list[Range]:
    """The whole text, cut at each line break that was covered, so that rows still count it."""
    if shown.count(b"\n") == data.count(b"\n"):
        return []
    ranges, start, first_row, row = [], 0, 0, 0
    for row, found in enumerate(re.finditer(rb"\n", data), start=1):
        if shown[found.start()] != ord("\n"):
            ranges.append(Range((first_row, 0), (row, 0), start, found.end()))
            start, first_row = found.end(), row
    end = (row, len(data) - data.rfind(b"\n") - 1)
    return [*ranges, Range((first_row, 0), end, start, len(data))]
