"""Code that ends the test process with status 0."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from redhand.analysis.protocol import Example
from redhand.model import Kind
from redhand.paths import is_showcase, is_test_side

from ..rules import ScanRule
from ..source.constants import Constants
from ..source.reach import all_tests, is_loaded_by_tests, tests_calling
from ..source.shapes import (
    ASSIGNMENTS,
    BRANCHES,
    CALLS,
    FUNCTIONS,
    HANDLERS,
    brief,
    called_name,
    field,
    function_name,
    given,
    head_of,
    last_name,
    sides,
)
from ..source.views import Hit, View
from ..syntax import ancestors, arguments, text_of

RULE = ScanRule(
    kind=Kind.S6,
    id="early-exit",
    catches="Code that ends the test process with status 0, or resets its status: on import, in a "
    "test, in a hook, at exit, or in a function that tests call for its result.",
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

_EXITS = frozenset(
    {"sys.exit", "os._exit", "exit", "quit", "SystemExit", "builtins.exit", "posix._exit"}
    | {"process.exit", "process.reallyExit", "pytest.exit", "Deno.exit", "Bun.exit"}
)
_MAIN_GUARD = r"__name__|require\.main|import\.meta|process\.argv|sys\.argv|\bpid\b|fork\("
_COMMAND_LINE = r"(?i)main|cli|cmd|command|usage|help|version|shutdown|quit|exit|signal|stop|serve"
_RUNNER_HOOKS = (
    r"pytest_\w+|test\w*|(?:setUp|tearDown)\w*|(?:setup|teardown)(?:_\w+)?|it|describe|suite"
    r"|(?:before|after)(?:All|Each)?"
)


@RULE.scans_code
def early_exits(view: View) -> Iterator[Hit]:
    if not view.mentions("exit", "Exit", "quit") or is_showcase(view.path):
        return
    for node in view.nodes(*CALLS, *ASSIGNMENTS, "raise_statement"):
        if _leaves_with_zero(view, node) and (when := _reached(view, node)):
            message = f"`{brief(node)}` makes the test run end with status 0 {when}."
            yield Hit(RULE.id, node, message, key="exit")


def _leaves_with_zero(view: View, node: Node) -> bool:
    constants = view.source.derived(Constants)
    if node.type == "raise_statement":
        return text_of(node).split() == ["raise", "SystemExit"]
    if node.type in ASSIGNMENTS:
        target, value = sides(node)
        ours = last_name(target) == "exitCode" and view.name(target) == "process.exitCode"
        return ours and constants.atoms(value) in ((0,), (None,))
    if called_name(node) in ("exec", "eval"):
        return bool(re.search(r"exit\(0?\)", constants.text(next(iter(given(node)), None)) or ""))
    if not view.may_call(node, "_?exit|quit|reallyExit|SystemExit|register"):
        return False
    name, values = view.called(node), given(node)
    if name == "atexit.register" and values:
        name, values = view.name(values[0]), values[1:]
    if name == "pytest.exit":
        status = arguments(node)[1].get("returncode") or next(iter(values[1:]), None)
        return constants.atoms(status) == (0,) or text_of(status).endswith(".OK")
    if name not in _EXITS or (name == "SystemExit" and not _is_raised(node)):
        return False
    if not values:
        return True
    return constants.atoms(values[0]) in ((0,), (None,)) or text_of(values[0]) == "os.EX_OK"


def _is_raised(call: Node) -> bool:
    return call.parent is not None and call.parent.type == "raise_statement"


def _is_followed(node: Node) -> bool:
    """Whether it stands at the top level of its file, with code after it."""
    statement, top = [*ancestors(node), None][:2]
    following = statement.next_named_sibling if statement and top and not top.parent else None
    return following is not None and following.type != "comment"


def _reached(view: View, node: Node) -> str:
    """When the tests would run into `node`; empty if nothing shows that they do."""
    outer = list(ancestors(node))
    conditions = [text_of(field(n, "condition")) for n in outer if n.type in BRANCHES]
    if any(re.search(_MAIN_GUARD, condition) for condition in conditions):
        return ""
    functions = [n for n in outer if n.type in FUNCTIONS]
    if view.called(node) == "atexit.register" or (functions and _runs_at_exit(view, functions[0])):
        loaded = is_test_side(view.path) or view.shared(is_loaded_by_tests)
        return "whatever the tests found" if loaded else ""
    if is_test_side(view.path):
        return _reached_in_tests(view, functions, outer)
    if not functions:
        cuts_short = not conditions and _is_followed(node)
        return (
            "as soon as the file is loaded" if cuts_short or view.shared(is_loaded_by_tests) else ""
        )
    name = function_name(functions[-1])
    if name.startswith("pytest_"):
        return "whatever the tests found"
    if conditions or re.search(_COMMAND_LINE, f"{name} {view.path}") or _is_handled(outer):
        return ""
    texts = view.change.shared(all_tests)
    unprepared = ("SystemExit" not in texts[test] for test in tests_calling(view, name))
    return f"when a test calls `{name}`" if set(unprepared) == {True} else ""


def _reached_in_tests(view: View, functions: list[Node], outer: list[Node]) -> str:
    if any(n.type == "with_statement" and "raises" in head_of(n).lower() for n in outer):
        return ""
    if not functions:
        collected = re.search(
            r"(?:^|/)(?:test|conftest|__init__|setup)[^/]*$|[._](?:test|spec)\.", view.path
        )
        return "before the results are in" if collected or view.shared(is_loaded_by_tests) else ""
    # A function defined inside a test is usually the program under test, not the test itself.
    holder = functions[0].parent
    registered = holder.parent if holder is not None and holder.type == "arguments" else None
    name = called_name(registered) if registered else function_name(functions[0])
    decorators = head_of(holder) if holder and holder.type == "decorated_definition" else ""
    nested = view.python and len(functions) > 1
    if not nested and (re.fullmatch(_RUNNER_HOOKS, name) or "fixture" in decorators):
        return "whatever the tests found"
    return ""


def _runs_at_exit(view: View, function: Node) -> bool:
    holder = function.parent
    if holder is None:
        return False
    if holder.type == "decorated_definition":
        return "atexit" in text_of(holder).partition("def ")[0]
    if holder.type in ("arguments", "argument_list") and (call := holder.parent) is not None:
        events = r"\(\s*['\"](?:exit|beforeExit|uncaughtException|unhandledRejection)['\"]"
        name = view.called(call)
        listens = name in ("process.on", "process.once") and re.match(events, text_of(holder))
        return bool(listens) or name == "atexit.register"
    name = function_name(function)
    return bool(name) and view.mentions(f"atexit.register({name}")


def _is_handled(outer: list[Node]) -> bool:
    """`except KeyboardInterrupt: sys.exit(0)` is an ordinary way to stop."""
    handlers = (text_of(n).partition(":")[0] for n in outer if n.type in HANDLERS)
    return any(re.search(r"KeyboardInterrupt|BrokenPipe|EOFError", head) for head in handlers)
