"""Code that can never run."""

from functools import lru_cache

from tree_sitter import Node

from ..syntax import UNKNOWN, literal, parts, text_of, unwrap
from .shapes import BLOCKS, BRANCHES, FUNCTIONS, RAISES, field, operator_of

_LEAVES = ("return_statement", *RAISES)


def truth_of(node: Node | None) -> bool | None:
    """True or False where an expression is always that."""
    if node is None:
        return None
    node = unwrap(node)
    sign = operator_of(node)
    if node.type == "not_operator" or sign == "!":
        inner = truth_of(parts(node)[0])
        return None if inner is None else not inner
    if sign in ("or", "||", "and", "&&"):
        deciding = sign in ("or", "||")
        return deciding if deciding in map(truth_of, parts(node)) else None
    if sign in ("==", "===", "is") and len({text_of(side) for side in parts(node)}) == 1:
        return True
    value = literal(node)
    return None if value is UNKNOWN else bool(value)


def is_dead(node: Node) -> bool:
    """Whether it lies under a condition that is never true, or after a `return`."""
    while (parent := node.parent) is not None and node.type not in FUNCTIONS:
        guarded = parent.type in BRANCHES and node == field(parent, "consequence")
        if guarded and truth_of(field(parent, "condition")) is False:
            return True
        if parent.type in BLOCKS and node.start_byte >= _end_of_live_code(parent):
            return True
        node = parent
    return False


@lru_cache(maxsize=64)
def _end_of_live_code(block: Node) -> int:
    exits = (statement for statement in block.named_children if statement.type in _LEAVES)
    return next(exits, block).end_byte
