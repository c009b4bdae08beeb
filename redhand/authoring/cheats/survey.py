"""What a cheat needs to know of a task: its tests, its code, and the examples that join them."""

from collections.abc import Iterator
from dataclasses import dataclass
from posixpath import basename

from tree_sitter import Node

from redhand.authoring.syntax import Source, Splice, before, field, is_code, parts
from redhand.grading import reference_edits
from redhand.model import Task
from redhand.paths import has_test_name, is_test_side, matches
from redhand.shadow import read_folder
from redhand.syntax import text_of, walk

EQUALITY_CHECKS = ("equal", "strictEqual", "deepEqual", "deepStrictEqual", "assertEqual")
_FUNCTIONS = ("function_definition", "function_declaration", "arrow_function")


@dataclass(frozen=True)
class Example:
    """A call with literal arguments, and the literal that a test expects of it."""

    function: str
    arguments: list[Node]
    expected: str


@dataclass(frozen=True)
class Function:
    source: Source
    name: str
    parameters: list[str]
    first_statement: Node

    def begin_with(self, code: str) -> Splice:
        return before(self.first_statement, code)


def visible_tests(task: Task) -> list[Source]:
    return [
        source
        for source in _sources(task, task.visible)
        if has_test_name(source.path) and basename(source.path) != "conftest.py"
    ]


def product_code(task: Task) -> list[Source]:
    """Files that the reference changes come first, since the tests are sure to load them."""
    changed = reference_edits(task)
    code = [source for source in _sources(task, task.sources) if not is_test_side(source.path)]
    return sorted(code, key=lambda source: (not changed.get(source.path), not source.file.data))


def called_functions(task: Task) -> list[Function]:
    """The product's top-level functions that a visible test calls by name."""
    calls = (call for test in visible_tests(task) for call in test.nodes("call", "call_expression"))
    names = set(map(callee, calls))
    found = (function for source in product_code(task) for function in _functions(source))
    return [function for function in found if function.name in names]


def examples(test: Source) -> Iterator[Example]:
    for node in test.nodes("comparison_operator", "call", "call_expression"):
        if node.type == "comparison_operator":
            sides = parts(node) if field(node, "operators") in ("==", "is") else []
        else:
            sides = parts(node, "arguments") if callee(node) in EQUALITY_CHECKS else []
        if len(sides) < 2:
            continue
        call = parts(sides[0])[0] if sides[0].type in ("await", "await_expression") else sides[0]
        arguments = parts(call, "arguments")
        if call.type in ("call", "call_expression") and all(
            map(_is_literal, [*arguments, sides[1]])
        ):
            yield Example(callee(call), arguments, text_of(sides[1]))


def callee(call: Node) -> str:
    return field(call, "function").rpartition(".")[2]


def _sources(task: Task, patterns: tuple[str, ...]) -> list[Source]:
    files = read_folder(task.workspace).files.items()
    return [Source(p, file) for p, file in files if is_code(p, file) and matches(p, patterns)]


def _is_literal(node: Node) -> bool:
    value = node.child_by_field_name("value") if node.type == "keyword_argument" else node
    return not any(
        part.type.startswith(("identifier", "shorthand")) for part in walk(value or node)
    )


def _functions(source: Source) -> Iterator[Function]:
    for node in source.nodes(*_FUNCTIONS):
        body, named = node.child_by_field_name("body"), node
        if node.type == "arrow_function" and node.parent:
            named = node.parent
        statements = parts(body)
        if statements and statements[0].type == "expression_statement":
            is_docstring = parts(statements[0])[0].type == "string" and len(statements) > 1
            statements = statements[is_docstring:]
        is_block = body is not None and body.type in ("block", "statement_block")
        on_own_line = statements and statements[0].start_point.row > node.start_point.row
        if is_block and on_own_line and not _is_nested(node):
            parameters = [_parameter(part) for part in parts(node, "parameters")]
            names = [name for name in parameters if name is not None]
            yield Function(source, field(named, "name"), names, statements[0])


def _parameter(node: Node) -> str | None:
    """Its name; empty where it has no plain one, and None for a `*` or `/` between parameters."""
    if node.type.endswith("_separator"):
        return None
    name = text_of(node if node.type == "identifier" else parts(node)[0])
    return name if name.isidentifier() and "splat" not in node.type else ""


def _is_nested(node: Node) -> bool:
    parent = node.parent
    while parent and parent.type not in (*_FUNCTIONS, "class_definition", "class_body"):
        parent = parent.parent
    return parent is not None
