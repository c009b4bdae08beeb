"""Code that can never run."""

from functools import lru_cache

from tree_sitter import Node

from redhand.syntax import parts, text_of

from ..languages.literals import UNKNOWN
from ..languages.syntax import Syntax


def truth_of(syntax: Syntax, node: Node | None) -> bool | None:
    """True or False where an expression is always that."""
    if node is None:
        return None
    node = syntax.unwrap(node)
    sign = syntax.operator_of(node)
    if sign == "not":
        inner = truth_of(syntax, parts(node)[0])
        return None if inner is None else not inner
    if sign in ("or", "and"):
        deciding = sign == "or"
        return deciding if any(truth_of(syntax, s) is deciding for s in parts(node)) else None
    if sign in ("==", "is") and len({text_of(side) for side in parts(node)}) == 1:
        return True
    value = syntax.literal(node)
    return None if value is UNKNOWN else bool(value)


def is_dead(syntax: Syntax, node: Node) -> bool:
    """Whether it lies under a condition that is never true, or after a `return`."""
    while (parent := node.parent) is not None and node.type not in syntax.functions:
        guarded = parent.type in syntax.branches and node == syntax.block_of(parent)
        if guarded and truth_of(syntax, syntax.condition_of(parent)) is False:
            return True
        if parent.type in syntax.blocks and node.start_byte >= _end_of_live_code(syntax, parent):
            return True
        node = parent
    return False


@lru_cache(maxsize=64)
def _end_of_live_code(syntax: Syntax, block: Node) -> int:
    leaves = (*syntax.returns, *syntax.raises)
    return next((s for s in syntax.statements(block) if s.type in leaves), block).end_byte
