"""Small questions about a node that read the same in Python and JavaScript. None recurses."""

from collections.abc import Collection, Iterator

from tree_sitter import Node

from redhand.text import decode

_WRAPPERS = frozenset(
    {"parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression"}
)
_NAMES = frozenset({"identifier", "this", "shorthand_property_identifier"})


def text_of(node: Node | None) -> str:
    return decode(node.text or b"") if node is not None else ""


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def parts(node: Node | None) -> list[Node]:
    """The named children, without comments and line continuations."""
    return [c for c in node.named_children if not c.is_extra] if node is not None else []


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


def unwrap(node: Node) -> Node:
    """The expression inside parentheses and TypeScript's casts."""
    while node.type in _WRAPPERS and (inner := parts(node)):
        node = inner[0]
    return node


def dotted(node: Node | None) -> str | None:
    """`a.b.c` as written; None for anything but a chain of names."""
    names: list[str] = []
    while node is not None:
        node = unwrap(node)
        if node.type in _NAMES:
            return ".".join([text_of(node), *reversed(names)])
        if node.type not in ("attribute", "member_expression"):
            break
        field = "attribute" if node.type == "attribute" else "property"
        names.append(text_of(node.child_by_field_name(field)))
        node = node.child_by_field_name("object")
    return None


def arguments(call: Node) -> tuple[list[Node], dict[str, Node]]:
    """The positional and the keyword arguments of a call or of a `new`."""
    given = call.child_by_field_name("arguments")
    if given is not None and given.type in ("generator_expression", "template_string"):
        return [given], {}
    positional: list[Node] = []
    keywords: dict[str, Node] = {}
    for argument in parts(given):
        if argument.type != "keyword_argument":
            positional.append(argument)
        elif (value := argument.child_by_field_name("value")) is not None:
            keywords[text_of(argument.child_by_field_name("name"))] = value
    return positional, keywords
