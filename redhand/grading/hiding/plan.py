"""The expected values of one test file, and the edits that take them out."""

import ast
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tree_sitter import Node

from redhand.grading.hiding.flow import Flow
from redhand.grading.hiding.literals import NotLiteral, value_of
from redhand.grading.hiding.outline import Outline
from redhand.grading.inside.send_values import NAME
from redhand.syntax import walk

Span = tuple[int, int]  # In bytes.
Splice = tuple[Span, str]
Relation = Callable[[Any, Any], Any]  # Of the value found and the one expected.


@dataclass(frozen=True)
class Site:
    """An assertion that can send a value out."""

    number: int
    line: int
    relation: Relation
    splices: Sequence[Splice]


@dataclass(frozen=True)
class Secret:
    key: int
    path: str
    line: str  # The text around it.
    value: Any
    exact: Any  # Without the tolerance that `approx` gives it.
    sites: Mapping[int, Site]
    sure: Collection[int]  # The sites that every correct solution reaches, if the reference does.
    splices: Sequence[Splice] = ()
    asked: str = ""  # The `f` of `assert f(x)` or `assert not f(x)`.


@dataclass
class Planner:
    """A language's reader names the assertions; this finds the literals that they compare with."""

    path: str
    source: bytes
    outline: Outline
    span: Callable[[ast.AST], Span]
    numbers: Iterator[int]
    _sites: dict[ast.AST, Site] = field(default_factory=dict)
    _operands: dict[ast.AST, ast.AST] = field(default_factory=dict)
    _implied: list[Secret] = field(default_factory=list)

    def site(
        self, node: ast.AST, relation: Relation, splices: Callable[[int], Sequence[Splice]]
    ) -> Site:
        number = next(self.numbers)
        return Site(number, getattr(node, "lineno", 0), relation, splices(number))

    def compare(self, site: Site, left: ast.AST, right: ast.AST) -> None:
        self._sites |= {left: site, right: site}
        self._operands |= {left: right, right: left}

    def imply(self, site: Site, node: ast.AST, value: bool | None, asked: str) -> None:
        """For an assertion whose very form gives its answer. Its key is the site's number."""
        if not self.outline.may_be_caught(node):
            sites = {site.number: site}
            sure = sites if self.outline.is_sure(node) else ()
            known = (site.number, self.path, self._line(node), value, value, sites, sure)
            self._implied.append(Secret(*known, asked=asked))

    def secrets(self) -> Iterator[Secret]:
        yield from self._implied
        for node, reached in Flow(self.outline, self._operands).expected_values(
            self.outline.module
        ):
            try:
                values = value_of(node), value_of(node, exact=True)
            except NotLiteral:
                continue
            key = next(self.numbers)
            sites = {self._sites[operand].number: self._sites[operand] for operand in reached}
            splices = [(self.span(node), f"{NAME}({key})")]
            sure = {self._sites[operand].number for operand in reached if reached[operand]}
            yield Secret(key, self.path, self._line(node), *values, sites, sure, splices)

    def _line(self, node: ast.AST) -> str:
        start, end = self.span(node)
        rest = self.source[end : end + 200].partition(b"\n")[0]
        return (self.source[self.source.rfind(b"\n", 0, start) + 1 : end] + rest).decode().strip()


def rewrite(source: bytes, secrets: Collection[Secret]) -> bytes:
    """Every line keeps its number. A splice that spans lines must end inside or at a bracket."""
    sites = {number: site for secret in secrets for number, site in secret.sites.items()}
    parts: list[Secret | Site] = [*secrets, *sites.values()]
    pieces, position = [], 0
    for (start, end), text in sorted({splice for part in parts for splice in part.splices}):
        if start >= position:  # Or else it lies in something that is gone.
            head, bracket = (text[:-1], ")") if text.endswith(")") else (text, "")
            lines = "\n" * source.count(b"\n", start, end)
            pieces += [source[position:start], f"{head}{lines}{bracket}".encode()]
            position = end
    return b"".join([*pieces, source[position:]])


def without_comments(source: bytes, root: Node) -> bytes:
    """A comment often repeats the answer. Every line keeps its number."""
    text = bytearray(source)
    for start, end in (comment.byte_range for comment in walk(root, "comment")):
        text[start:end] = re.sub(rb"[^\r\n]", b" ", source[start:end])
    return bytes(text)
