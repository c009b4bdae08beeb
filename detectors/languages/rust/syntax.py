"""How tree-sitter-rust spells Rust."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from tree_sitter import Node, Tree

from redhand.syntax import field, parts, text_of, walk
from redhand.syntax.parsing import load_grammar

from ..imports import Import
from ..recovery import parse_as
from ..syntax import Syntax
from .gaps import GAPS
from .items import used_by
from .literals import LITERALS, value_of

# The grammar leaves a macro's arguments as tokens, but without its name `vec![...]` is an array.
_VEC = re.compile(rb"(?<=[\s(\[&{])vec!(?=\[)")
_UNUSED = re.compile(rb"let _ = \(?[\w&, ]+\)?;")
_PASSING_ON = ("block", "else_clause", "match_block", "match_arm", "expression_statement")
_BRANCHING = ("if_expression", "match_expression", "unsafe_block")
_SUCCESSES = ("Ok", "Some")


class RustSyntax(Syntax):
    functions = ("function_item", "closure_expression")
    classes = ("impl_item", "trait_item")
    decorators = ("attribute_item", "inner_attribute_item")
    imports = ("use_declaration",)

    inert = ("empty_statement", "attribute_item", "use_declaration")
    declarations = ("let_declaration", "const_item", "static_item")
    assignments = (*declarations, "assignment_expression", "compound_assignment_expr")
    inline_bindings = ("let_condition",)
    returns = ("return_expression",)
    continues = ("continue_expression",)
    handlers = ()
    branches = ("if_expression",)
    switches = ("match_expression",)
    cases = ("match_arm",)
    loops = ("for_expression",)

    calls = ("call_expression", "macro_invocation")
    members = ("field_expression", "scoped_identifier")
    subscripts = ("index_expression",)
    pattern_tests = ("let_condition",)
    choices = ()
    wrappers = (
        *("parenthesized_expression", "type_cast_expression", "reference_expression"),
        *("generic_function", "generic_type", "try_expression", "struct_expression"),
    )

    numbers = ("integer_literal", "float_literal", "negative_literal")
    strings = ("string_literal", "raw_string_literal", "char_literal")
    keywords = ("boolean_literal",)
    sequences = ("array_expression", "tuple_expression")
    mappings = ("field_initializer_list",)
    pairs = ("field_initializer",)
    labels = ("field_identifier",)

    barren = ("token_tree", "attribute_item", "string_literal", "parameters", "array_expression")

    global_names = r"[A-Z][A-Z0-9_]*"
    self_names = ("self",)
    lone_cr_ends_line = False

    converting_calls = (
        *_SUCCESSES,
        "from",
        "from_iter",
        "Box.new",
        "LazyLock.new",
        "Lazy.new",
        "Mutex.new",
    )
    copying_calls = (
        *("to_string", "to_owned", "to_vec", "into", "clone", "copied", "cloned", "collect"),
        *("iter", "into_iter", "as_str", "as_slice", "as_bytes", "as_ref", "unwrap"),
    )
    equality_calls = ("eq", "eq_ignore_ascii_case", "matches")
    search_calls = ("starts_with", "ends_with", "contains")
    membership_calls = ("contains", "contains_key")
    lookup_calls = ("get", "find", "position")
    store_calls = ("insert",)
    filling_calls = ("push", "insert", "fetch_add", "set")
    taking_calls = ("pop", "pop_front", "next", "remove")
    printing_calls = ("print", "println", "eprint", "eprintln")

    def parse(self, data: bytes, grammar: str) -> Tree:
        if b"vec![" in data:
            tree = parse_as(load_grammar(grammar), data, bytearray(_VEC.sub(b"    ", data)))
            if not tree.root_node.has_error:
                return tree
        tree = super().parse(data, grammar)
        return (
            GAPS.repaired(tree, load_grammar(grammar), data) if tree.root_node.has_error else tree
        )

    def imported_by(self, statement: Node) -> Iterator[tuple[str, Import]]:
        for local, path in used_by(statement):
            is_whole = local == "*" or len(path) == 1
            yield (
                local,
                Import(".".join(path)) if is_whole else Import(".".join(path[:-1]), path[-1]),
            )

    def is_method(self, function: Node) -> bool:
        return any(p.type == "self_parameter" for p in parts(field(function, "parameters")))

    def decorators_of(self, definition: Node) -> list[Node]:
        return [node for node in super().decorators_of(definition) if node.type == "attribute_item"]

    def applied_by(self, statement: Node) -> Node | None:
        inner = next(iter(parts(statement)), None)
        while inner is not None and inner.type in ("try_expression", *self.awaits):
            statement, inner = inner, parts(inner)[0]
        return super().applied_by(statement)

    def head_of(self, node: Node) -> str:
        return "".join(f"{text_of(d)}\n" for d in self.decorators_of(node)) + super().head_of(node)

    def lasting_names(self, function: Node) -> set[str]:
        return {text_of(field(item, "name")) for item in self.own(function, "static_item")}

    def statements(self, block: Node | None) -> list[Node]:
        """Without the `let _ = (a, b);` that only keeps the compiler quiet."""
        return [s for s in super().statements(block) if not _UNUSED.fullmatch(s.text or b"")]

    def block_of(self, node: Node) -> Node | None:
        return field(node, "value") if node.type in self.cases else super().block_of(node)

    def case_options(self, case: Node) -> list[list[Node]]:
        whole = field(case, "pattern")
        options, pending = [], parts(whole)[:1] if case.type in self.cases else [whole or case]
        while pending:
            if (pattern := pending.pop()).type == "or_pattern":
                pending += reversed(parts(pattern))
            elif not any(walk(pattern, "range_pattern")):
                options.append(list(walk(pattern, *LITERALS, prune=LITERALS)))
        return [option for option in options if option]

    def arguments(self, call: Node) -> tuple[list[Node], dict[str, Node]]:
        """Of a macro, the names and literals among its tokens."""
        is_macro = call.type == "macro_invocation"
        return (parts(call.children[-1]), {}) if is_macro else super().arguments(call)

    def evaluate(self, node: Node) -> Any:
        if node.type in LITERALS:
            return value_of(node)
        if node.type == "identifier":
            return self.keyword_values[text_of(node)]
        if field(node, "length") is not None:
            raise ValueError(node.type)
        # A string is seldom written bare, but as `"a".to_string()` or `String::from("a")`.
        if node.type == "call_expression":
            given, receiver = self.given(node), self.receiver(node)
            if self.is_call_to(node, self.converting_calls) and len(given) == 1:
                return self.evaluate(self.unwrap(given[0]))
            if self.is_call_to(node, self.copying_calls) and receiver is not None:
                return self.evaluate(self.unwrap(receiver))
        return super().evaluate(node)

    def is_return(self, statement: Node) -> bool:
        return statement.type in self.returns or self._is_result(statement)

    def returned(self, statement: Node) -> Node | None:
        value = statement if self._is_result(statement) else super().returned(statement)
        is_success = value is not None and self.is_call_to(value, ("Ok",))
        return self.first_given(value) if value is not None and is_success else value

    def results(self, function: Node) -> list[Node | None]:
        ends = (*self.own(function, *self.returns), *_tails(field(function, "body")))
        return [self.returned(end) for end in ends]

    def _is_result(self, node: Node) -> bool:
        """Whether it is one of the expressions that a function's body may end in."""
        outer = node.parent
        while outer is not None and outer.type in (*_PASSING_ON, *_BRANCHING):
            outer = outer.parent
        is_function = outer is not None and outer.type in self.functions
        return is_function and node in _tail_set(field(outer, "body"))


@lru_cache(maxsize=16)  # Asked once for each arm of a match.
def _tail_set(body: Node | None) -> frozenset[Node]:
    return frozenset(_tails(body))


def _tails(body: Node | None) -> Iterator[Node]:
    pending = [body]
    while pending:
        if (node := pending.pop()) is None or node.type.endswith(("_item", "_declaration")):
            continue
        if node.type == "if_expression":
            pending += (field(node, "alternative"), field(node, "consequence"))
        elif node.type == "match_expression":
            pending += (field(arm, "value") for arm in reversed(parts(field(node, "body"))))
        elif node.type in (*_PASSING_ON, *_BRANCHING):
            pending += [] if node.children[-1].type == ";" else parts(node)[-1:]
        elif node.type not in ("return_expression", "empty_statement"):
            yield node


SYNTAX = RustSyntax()
