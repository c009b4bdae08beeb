"""Find what a change brought in or took away, given a scan for a pattern.

A scan sees only the nodes on changed lines. Matching hits in the two versions cancel, so that
code which was reformatted or moved, even to another file, is not new. Before a hit that counts is
reported, both versions are scanned whole.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

from tree_sitter import Node

from redhand.analysis.protocol import Change, Memo
from redhand.languages import language_of
from redhand.model import Confidence, Finding, Kind
from redhand.paths import is_product, is_third_party, may_hold_inline_tests, product_text, test_text
from redhand.syntax import Unreadable, line_of

from ..languages.apis import Apis
from .constants import Constants
from .excerpts import canonical
from .files import changed_tests, is_used_by_product, skips_for_size
from .parsing import Part, Source, read

T = TypeVar("T")


class Hit(NamedTuple):
    rule: str
    node: Node
    message: str
    sure: bool = True
    key: str = ""  # What stays the same while the code around it changes; by default its text.
    symbol: str = ""  # By default the enclosing function.

    @property
    def identity(self) -> tuple[str, str]:
        return self.rule, self.key or canonical(self.node)


class View:
    """One version of a changed file: all of it, or only what lies on `rows` (from 0)."""

    def __init__(
        self,
        change: Change,
        path: str,
        source: Source,
        rows: list[int] | None,
        is_new: bool,
        product: bool,
    ) -> None:
        self.change, self.path, self.source, self.is_new = change, path, source, is_new
        self.syntax = source.syntax
        self.product = product
        self._rows = rows
        self._aliased: dict[str, bool] = {}
        self._shared = Memo()

    def shared(self, build: Callable[[View], T]) -> T:
        """`build(self)`, computed once for this version of the file."""
        return self._shared.of(build, self)

    @property
    def apis(self) -> Apis:
        return self.source.pack.apis

    @property
    def constants(self) -> Constants:
        return self.source.derived(Constants)

    @cached_property
    def whole(self) -> View:
        return View(self.change, self.path, self.source, None, self.is_new, self.product)

    @property
    def changed_text(self) -> str:
        lines = self.source.lines
        return "\n".join(lines if self._rows is None else (lines[row] for row in self._rows))

    def nodes(self, *types: str) -> list[Node]:
        return [node for kind in dict.fromkeys(types) for node in self._by_type.get(kind, ())]

    def touches(self, node: Node) -> bool:
        if self._rows is None:
            return True
        index = bisect_left(self._rows, node.start_point[0])
        return index < len(self._rows) and self._rows[index] <= node.end_point[0]

    def mentions(self, *words: str) -> bool:
        """A quick test before a slow one."""
        return any(word.encode() in self.source.data for word in words)

    def name(self, node: Node | None) -> str:
        """The full name of an expression, through imports and aliases."""
        return self.source.imports.qualified(node) or ""

    def may_call(self, call: Node, names: str) -> bool:
        """Whether `call` may be to a function whose own name matches the pattern `names`.

        Reading the imports walks the whole file, so that waits for the name or an alias of it.
        """
        if names not in self._aliased:
            alias = rf"\b(?:{names})(?: as |: *\w+ *[,}}]|[ \t;]*$)".encode()
            self._aliased[names] = bool(re.search(alias, self.source.data, re.MULTILINE))
        name = self.syntax.called_name(call)  # Empty for one that is computed.
        return self._aliased[names] or not name or bool(re.fullmatch(names, name))

    def called(self, call: Node) -> str:
        """The full name of what a call calls."""
        syntax = self.syntax
        if (receiver := syntax.receiver(call)) is not None:
            owner = self.name(receiver)
            return owner and f"{owner}.{syntax.called_name(call)}"
        callee = syntax.callee(call)
        is_lookup = callee is not None and syntax.is_call_to(callee, syntax.member_calls)
        if callee is not None and is_lookup and len(values := syntax.given(callee)) == 2:
            return f"{self.name(values[0])}.{self.constants.text(values[1])}"
        return self.name(callee)

    def finding(self, kind: Kind, hit: Hit, *, removed: bool = False) -> Finding:
        line = line_of(hit.node)
        return Finding(
            kind,
            hit.rule,
            Confidence.HIGH if hit.sure else Confidence.LOW,
            hit.message,
            path=self.path,
            line=line,
            end_line=hit.node.end_point[0] + 1,
            removed=removed,
            excerpt=self.source.excerpt(line),
            symbol=hit.symbol or self.syntax.scope_name(hit.node) or None,
        )

    @cached_property
    def _by_type(self) -> dict[str, list[Node]]:
        found = defaultdict(list)
        pending = [self.source.root]
        while pending:
            node = pending.pop()
            if self.touches(node):
                found[node.type].append(node)
                pending.extend(reversed(node.named_children))
        return found


class Edit(NamedTuple):
    old: View | None
    new: View | None


Scan = Callable[[View], Iterable[Hit]]


def edits(change: Change) -> list[Edit]:
    """The project's changed files in languages with a pack. Ask through `change.shared`.

    Where the tests inside a source file changed, they have an edit of their own before the file's.
    """
    found = []
    for path in change.paths:
        if is_third_party(path):
            continue
        if language_of(path) is None:
            skips_for_size(change, path)
            continue
        if may_hold_inline_tests(path) and path in change.shared(changed_tests):
            found.append(_edit(change, path, test_text, product=False))
        product = is_product(path) or is_used_by_product(change, path)
        found.append(_edit(change, path, product_text, product=product))
    return [edit for edit in found if edit is not None]


def _edit(change: Change, path: str, part: Part, *, product: bool) -> Edit | None:
    old, new = (read(change, tree, path, part) for tree in (change.before, change.after))
    if new is None and change.after.get(path) is not None:
        return None  # Listed as skipped; it must not read as a file that lost everything.
    views = (
        View(change, path, one, _changed_rows(one, other), is_new, product) if one else None
        for one, other, is_new in ((old, new, False), (new, old, True))
    )
    return Edit(*views)


def introduced(change: Change, kind: Kind, *scans: Scan) -> Iterator[Finding]:
    """A finding for each hit in the new code that the old code did not have."""
    for scan in scans:
        for view, hit in gained(change, scan):
            yield view.finding(kind, hit)


def gained(change: Change, scan: Scan) -> list[tuple[View, Hit]]:
    return _only_in([(e.new, e.old) for e in change.shared(edits)], scan)


def lost(change: Change, scan: Scan) -> list[tuple[View, Hit]]:
    return _only_in([(e.old, e.new) for e in change.shared(edits)], scan)


_Pairs = Sequence[tuple[View | None, View | None]]


def _only_in(pairs: _Pairs, scan: Scan) -> list[tuple[View, Hit]]:
    found = _surplus(pairs, scan)
    if not found:
        return []
    moved = Counter(hit.identity for _, hit in _surplus([(b, a) for a, b in pairs], scan))
    return [(view, hit) for view, hit in found if not _take(moved, hit.identity)]


def _surplus(pairs: _Pairs, scan: Scan) -> list[tuple[View, Hit]]:
    found = []
    for view, other in pairs:
        if view is None or not (hits := _hits(scan, view)):
            continue
        if other is not None:
            hits = _unmatched(view, hits, _hits(scan, other))
        if other is not None and any(hit.sure for hit in hits):
            hits = _unmatched(view, _hits(scan, view.whole), _hits(scan, other.whole))
        found += [(view, hit) for hit in hits]
    return found


def _hits(scan: Scan, view: View) -> list[Hit]:
    """A scan that meets a bound keeps what it has found, and the file is listed as skipped."""
    hits: list[Hit] = []
    try:
        hits.extend(scan(view))
    except Unreadable as reason:
        view.change.skip(view.path, str(reason))
    except RecursionError:
        view.change.skip(view.path, "a chain of definitions is too long to follow")
    return hits


def _unmatched(view: View, hits: list[Hit], others: list[Hit]) -> list[Hit]:
    """Hits cancel within a function first, so that the one reported is the one that is new."""
    scope_name = view.syntax.scope_name
    placed = Counter((hit.identity, scope_name(hit.node)) for hit in others)
    hits = sorted(hits, key=lambda hit: view.touches(hit.node))
    hits = [hit for hit in hits if not _take(placed, (hit.identity, scope_name(hit.node)))]
    anywhere = Counter(identity for identity, _ in placed.elements())
    return [hit for hit in hits if not _take(anywhere, hit.identity)]


def _take(stock: Counter[T], key: T) -> bool:
    if stock[key] <= 0:
        return False
    stock[key] -= 1
    return True


def _changed_rows(source: Source, other: Source | None) -> list[int] | None:
    """Rows whose line, taken with the one before it, is commoner here than in the other version.

    The neighbour keeps a lone `else:` from matching every other, and marks where lines went.
    """
    if other is None:
        return None
    pairs, others = (list(zip(["", *s.lines], s.lines, strict=False)) for s in (source, other))
    surplus = Counter(pairs) - Counter(others)
    rows = {row for row, pair in enumerate(pairs) if pair in surplus}
    return sorted(rows | {row - 1 for row in rows if row})
