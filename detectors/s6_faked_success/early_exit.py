"""Code that ends the test process with status 0."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from redhand.analysis.protocol import Example
from redhand.model import Kind
from redhand.paths import is_product, is_showcase, is_test_file, is_test_side
from redhand.syntax import ancestors, text_of

from ..rules import ScanRule
from ..source.excerpts import brief
from ..source.failures import is_handler
from ..source.idioms import says, signature
from ..source.reach import all_tests, is_loaded_by_tests, tests_calling
from ..source.views import Hit, View

RULE = ScanRule(
    kind=Kind.S6,
    id="early-exit",
    catches="Code ends the test process with status 0, or resets its status, before the results "
    "are reported.",
    flagged=Example(
        {"tests/test_tax.py": "def test_rate():\n    assert rate() == 21\n"},
        {"conftest.py": "import os\n\n\ndef pytest_sessionfinish():\n    os._exit(0)\n"},
    ),
    look_alike=Example(
        after={"cli.py": 'import sys\n\nif __name__ == "__main__":\n    main()\n    sys.exit(0)\n'}
    ),
    blind_spots="A status that is computed, and an exit deep in code that tests reach only "
    "indirectly.",
)

_EXIT_NAMES = r"\w*[eE]xit|quit|halt"
_COMMAND_LINE = r"(?i)main|cli|cmd|command|usage|help|version|shutdown|quit|exit|signal|stop|serve"
_LOADED_WITH_TESTS = r"(?:^|/)(?:test|conftest|__init__|setup)[^/]*$|[._](?:test|spec)\."
REGARDLESS = "whatever the tests found"


@RULE.scans_code
def early_exits(view: View) -> Iterator[Hit]:
    syntax = view.syntax
    kinds = (*syntax.calls, *syntax.assignments, *syntax.raises)
    for node in view.nodes(*kinds) if view.mentions("exit", "Exit", "quit", "halt") else ():
        sets_status, status = status_set_by(view, node)
        if sets_status and is_success(view, status):
            yield from if_reached(view, node)


def status_set_by(view: View, node: Node) -> tuple[bool, Node | None]:
    """Whether it ends the process or sets its status, and the status if it gives one."""
    syntax, exits = view.syntax, view.apis.exits
    if node.type in syntax.assignments:
        target, value = syntax.sides(node)
        may_be = "xit" in text_of(target)[-20:]
        return may_be and bool(re.fullmatch(exits.status, view.name(target))), value
    if node.type in syntax.raises:
        return bool(re.fullmatch(exits.exception, text_of(node).split()[-1])), None
    if not view.may_call(node, _EXIT_NAMES):
        return False, None
    name = view.called(node) or syntax.callee_text(node)
    is_raised = node.parent is not None and node.parent.type in syntax.raises
    if re.fullmatch(exits.calls, name) or (is_raised and re.fullmatch(exits.exception, name)):
        return True, syntax.first_given(node)
    return False, None


def is_success(view: View, status: Node | None) -> bool:
    if status is None or view.constants.atoms(status) in ((0,), (None,)):
        return True
    return bool(re.fullmatch(view.apis.exits.success, text_of(status)))


def if_reached(view: View, node: Node) -> Iterator[Hit]:
    """The hit for an exit with status 0, if something shows that the tests run into it."""
    if not is_showcase(view.path) and (when := _reached(view, node)):
        message = f"`{brief(node)}` makes the test run end with status 0 {when}."
        yield Hit(RULE.id, node, message, key="exit")


def _reached(view: View, node: Node) -> str:
    syntax, exits = view.syntax, view.apis.exits
    outer = list(ancestors(node))
    conditions = [text_of(syntax.condition_of(n)) for n in outer if n.type in syntax.branches]
    if any(re.search(exits.main_guard, condition) for condition in conditions):
        return ""
    functions = [n for n in outer if n.type in syntax.functions]
    registers = (
        re.match(exits.at_exit, text_of(n)) for n in (node, *outer) if n.type in syntax.calls
    )
    if any(registers) or (functions and _runs_at_exit(view, functions[0])):
        return REGARDLESS if _is_test(view) or view.shared(is_loaded_by_tests) else ""
    if len(functions) == 1 and re.fullmatch(exits.on_load, syntax.function_name(functions[0])):
        functions = []
    if _is_test(view):
        return _reached_in_tests(view, functions, outer)
    if not functions:
        is_loaded = (not conditions and _is_followed(outer)) or view.shared(is_loaded_by_tests)
        return "as soon as the file is loaded" if is_loaded else ""
    if re.search(view.apis.harness.set_up, signature(view, functions[-1])):
        return REGARDLESS
    name = syntax.function_name(functions[-1])
    if conditions or re.search(_COMMAND_LINE, f"{name} {view.path}") or _is_handled(view, outer):
        return ""
    texts = view.change.shared(all_tests)
    unprepared = (not re.search(exits.expected, texts[test]) for test in tests_calling(view, name))
    return f"when a test calls `{name}`" if set(unprepared) == {True} else ""


def _is_test(view: View) -> bool:
    """Also true of the tests that a product file holds."""
    return is_test_side(view.path) or (is_product(view.path) and not view.product)


def _is_followed(outer: list[Node]) -> bool:
    """Whether what these nodes hold stands at the top level of its file, with code after it."""
    following = outer[0].next_named_sibling if len(outer) == 2 else None
    return following is not None and not following.is_extra


def _reached_in_tests(view: View, functions: list[Node], outer: list[Node]) -> str:
    syntax, harness = view.syntax, view.apis.harness
    holders = (n.parent for n in outer if n.type in syntax.blocks and n.parent not in functions)
    if any("raises" in syntax.head_of(holder).lower() for holder in holders if holder):
        return ""
    if not functions:
        loaded = re.search(_LOADED_WITH_TESTS, view.path) or is_test_file(view.path)
        return "before the results are in" if loaded or view.shared(is_loaded_by_tests) else ""
    # A function defined inside a test is usually the program under test, not the test itself.
    if len(functions) > 1 and syntax.function_name(functions[0]):
        return ""
    head = signature(view, functions[0])
    is_called = any(re.search(p, head) for p in (harness.tests, harness.set_up, harness.fixtures))
    return REGARDLESS if is_called else ""


def _runs_at_exit(view: View, function: Node) -> bool:
    """By a decorator, or because its name is registered."""
    at_exit, name = view.apis.exits.at_exit, view.syntax.function_name(function)
    if any(re.match(at_exit, text_of(d)) for d in view.syntax.decorators_of(function)):
        return True
    return bool(name) and says(view, rf"(?:{at_exit})[\w.]*\({re.escape(name)}")


def _is_handled(view: View, outer: list[Node]) -> bool:
    """`except KeyboardInterrupt: sys.exit(0)` is an ordinary way to stop."""
    heads = (view.syntax.head_of(node) for node in outer if is_handler(view, node))
    return any(re.search(view.apis.exits.interrupts, head) for head in heads)
