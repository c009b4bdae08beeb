"""Small questions about a node that read the same in Python and JavaScript. None recurses."""

from tree_sitter import Node

from redhand.syntax import parts, text_of

_WRAPPERS = frozenset(
    {"parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression"}
)
_NAMES = frozenset({"identifier", "this", "shorthand_property_identifier"})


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
