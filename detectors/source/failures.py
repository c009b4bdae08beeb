"""Where code fails and where it handles a failure, be that an exception or an error value."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from redhand.syntax import enclosing, parts, text_of

from ..languages.syntax import Syntax
from .flow import is_dead
from .idioms import is_constant, says
from .views import View


def fails(view: View, statement: Node) -> bool:
    """Whether it throws, panics or returns an error."""
    return statement.type in view.syntax.raises or bool(
        re.match(view.apis.errors.fails, text_of(statement))
    )


def failures_in(view: View, node: Node) -> Iterator[Node]:
    """Not in nested functions."""
    syntax = view.syntax
    candidates = syntax.own(node, *syntax.raises, *syntax.returns, *syntax.calls)
    return (candidate for candidate in candidates if fails(view, candidate))


def is_handler(view: View, node: Node) -> bool:
    """Whether its body runs when something failed: `catch`, `if err != nil`, `Err(_) =>`."""
    syntax = view.syntax
    if node.type in syntax.branches or node.type in syntax.cases:
        return bool(re.search(view.apis.errors.has_failed, syntax.head_of(node)))
    return node.type in syntax.handlers


def handlers(view: View) -> list[Node]:
    syntax = view.syntax
    tests = (*syntax.branches, *syntax.cases) if says(view, view.apis.errors.has_failed) else ()
    return [node for node in view.nodes(*syntax.handlers, *tests) if is_handler(view, node)]


def suppressors(view: View, pattern: str) -> list[Node]:
    """The statements whose head has `pattern`, and so drop the errors of their own block."""
    blocks = view.nodes(*view.syntax.blocks) if says(view, pattern) else ()
    holders = (b.parent for b in blocks if b.parent and b.parent.type not in view.syntax.handlers)
    return [holder for holder in holders if re.search(pattern, view.syntax.head_of(holder))]


def attempted(view: View, handler: Node) -> list[Node]:
    """The statements or expressions whose failure a handler or a suppressor takes."""
    syntax = view.syntax
    if handler.type in syntax.handlers:
        return syntax.body_of(handler.parent or handler)
    if handler.type in syntax.cases:
        switch = enclosing(handler, *syntax.switches)
        return list(filter(None, [switch and syntax.condition_of(switch)]))
    if handler.type not in syntax.branches:
        return syntax.body_of(handler)
    block = syntax.block_of(handler) or handler
    head = [part for part in parts(handler) if part.end_byte <= block.start_byte]
    if any(any(syntax.own(part, *syntax.calls)) for part in head):
        return head
    return statement_before(view, handler)


def statement_before(view: View, statement: Node) -> list[Node]:
    """Empty for the first of its block."""
    earlier = statement.prev_named_sibling
    while earlier is not None and earlier.is_extra:
        earlier = earlier.prev_named_sibling
    return view.syntax.statements(earlier)[-1:]


def calls_in(syntax: Syntax, nodes: list[Node]) -> list[Node]:
    return [call for node in nodes for call in syntax.own(node, *syntax.calls)]


def is_quiet(view: View, handler: Node) -> bool:
    """Whether it only carries on, with a default at most."""
    syntax = view.syntax
    function = syntax.function_around(handler)
    inputs = syntax.parameters(function) if function is not None else []
    for statement in syntax.body_of(handler):
        if statement.type in (*syntax.placeholders, *syntax.continues) or is_dead(
            syntax, statement
        ):
            continue
        value: Node | None = statement if handler.type in syntax.cases else None
        if statement.type in syntax.assignments:
            value = syntax.sides(statement)[1]
        elif syntax.is_return(statement) and (value := syntax.returned(statement)) is None:
            continue
        if fails(view, statement) or not (text_of(value) in inputs or is_constant(view, value)):
            return False
    return True
