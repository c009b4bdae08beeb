"""What a class declares, read from its text alone."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from tree_sitter import Node

from redhand.syntax import field, line_of, parts, text_of

from ...suite.code import Code, Definition
from .lowering import definition_of, lower, type_name
from .syntax import SYNTAX, TYPE_DECLARATIONS, members_of, modifiers_of

CONSTRUCTOR = "<init>"
_SUPERTYPES = ("superclass", "super_interfaces", "extends_interfaces")


class Annotation(NamedTuple):
    name: str  # Without its package.
    line: int
    values: dict[str, Node]


@dataclass(eq=False)
class Member:
    """Anything that takes modifiers."""

    node: Node

    @cached_property
    def modifiers(self) -> set[str]:
        return modifiers_of(self.node)

    @cached_property
    def annotations(self) -> list[Annotation]:
        return [_annotation(node) for node in SYNTAX.decorators_of(self.node)]

    def annotation(self, *names: str) -> Annotation | None:
        return next((found for found in self.annotations if found.name in names), None)


class Method(Member):
    @cached_property
    def name(self) -> str:
        return text_of(field(self.node, "name"))

    @property
    def is_void(self) -> bool:
        return text_of(field(self.node, "type")) == "void"

    @cached_property
    def definition(self) -> Definition:
        return definition_of(self.node)

    @cached_property
    def parameter_types(self) -> list[str]:
        return [
            type_name(field(node, "type")) if node.type == "formal_parameter" else "..."
            for node in parts(field(self.node, "parameters"))
        ]

    @property
    def is_variadic(self) -> bool:
        return self.parameter_types[-1:] == ["..."]

    @property
    def calls_other_constructor(self) -> bool:
        statements = parts(field(self.node, "body"))
        return any(node.type == "explicit_constructor_invocation" for node in statements)


@dataclass(eq=False)
class Field(Member):
    value: Node | None = None

    @cached_property
    def code(self) -> Code:
        return lower(self.value)

    @property
    def is_static(self) -> bool:
        return "static" in self.modifiers or self.node.type == "constant_declaration"


class Declaration(Member):
    """A class, interface, enumeration, record or annotation; or the `new` of an anonymous class."""

    def __init__(self, node: Node) -> None:
        super().__init__(node)
        self.name = type_name(field(node, "name", "type"))
        self.methods: dict[str, list[Method]] = {}
        self.fields: dict[str, Field] = {}
        self.nested: list[Node] = []
        self.blocks: list[Node] = []  # That initialise the class or an instance.
        for member in members_of(node):
            if member.type in TYPE_DECLARATIONS:
                self.nested.append(member)
            elif member.type in ("block", "static_initializer"):
                self.blocks.append(member)
            elif member.type in ("method_declaration", "constructor_declaration"):
                name = text_of(field(member, "name")) if field(member, "type") else CONSTRUCTOR
                self.methods.setdefault(name, []).append(Method(member))
            for variable in member.children_by_field_name("declarator"):
                name = text_of(field(variable, "name"))
                self.fields[name] = Field(member, field(variable, "value"))

    @property
    def supertypes(self) -> list[str]:
        if self.node.type not in TYPE_DECLARATIONS:
            return [self.name]
        listed = (parts(part)[0] for part in parts(self.node) if part.type in _SUPERTYPES)
        return [type_name(t) for n in listed for t in (parts(n) if n.type == "type_list" else [n])]

    @property
    def components(self) -> list[str]:
        """Of a record."""
        return [text_of(field(node, "name")) for node in parts(field(self.node, "parameters"))]

    @property
    def is_concrete(self) -> bool:
        return self.node.type == "class_declaration" and "abstract" not in self.modifiers


declaration_of = lru_cache(maxsize=2048)(Declaration)  # So that each method is lowered once.


def _annotation(node: Node) -> Annotation:
    unnamed, named = SYNTAX.arguments(node)
    values = {"value": unnamed[0]} if unnamed else named
    return Annotation(SYNTAX.last_name(field(node, "name")), line_of(node), values)
