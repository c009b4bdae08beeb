"""Small questions about a node that read the same in every grammar. None recurses."""

from collections.abc import Collection, Iterator

from tree_sitter import Node

from redhand.text import decode


def text_of(node: Node | None) -> str:
    return decode(node.text or b"") if node is not None else ""


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def parts(node: Node | None) -> list[Node]:
    """The named children, without comments and line continuations."""
    return [c for c in node.named_children if not c.is_extra] if node is not None else []


def field(node: Node | None, *names: str) -> Node | None:
    """The first of these fields that the node has."""
    if node is not None:
        for name in names:
            if (child := node.child_by_field_name(name)) is not None:
                return child
    return None


def walk(node: Node, *types: str, prune: Collection[str] = ()) -> Iterator[Node]:
    """`node` and the named nodes below it, in reading order; only those of `types` if given.

    A node whose type is in `prune` is visited but not entered, unless it is `node` itself.
    """
    pending = [node]
    while pending:
        current = pending.pop()
        kind = current.type
        if not types or kind in types:
            yield current
        if kind not in prune or current is node:
            pending.extend(reversed(current.named_children))


def ancestors(node: Node) -> Iterator[Node]:
    """Innermost first. Each step searches down from the root, so keep this out of hot loops."""
    parent = node.parent
    while parent is not None:
        yield parent
        parent = parent.parent


def enclosing(node: Node, *types: str) -> Node | None:
    return next((outer for outer in ancestors(node) if outer.type in types), None)
