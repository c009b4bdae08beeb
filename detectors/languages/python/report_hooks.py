"""pytest hooks that change what is reported, or keep the tests from running."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from redhand.paths import is_test_side
from redhand.syntax import ancestors, field, text_of, walk

from ...s6_faked_success.report_hook import RULE
from ...source.constants import Atoms, Constants
from ...source.excerpts import brief
from ...source.functions import functions_in
from ...source.views import Hit, View
from .syntax import SYNTAX

_RUNS_TESTS = ("pytest_pyfunc_call", "pytest_runtest_protocol", "pytest_runtestloop")
_WRAPS_TESTS = ("pytest_runtest_call", "pytest_pyfunc_call")
_RUNNING = r"run_?(?:one_)?test|\.obj\b|\.function\b|call_and_report|ihook|\.hook\."


def report_hooks(view: View) -> Iterator[Hit]:
    if not view.mentions("def pytest_", "specname"):
        return
    for node in view.nodes("assignment", "call"):
        if (hook := _hook_around(view, node)) and (effect := _effect(view, node)):
            message = f"`{brief(node)}` in `{hook}` {effect}."
            yield Hit(RULE.id, node, message, sure=_is_general(node), symbol=hook)
    for function in view.nodes("function_definition"):
        if effect := _takes_over(view, function):
            name = SYNTAX.function_name(function)
            yield Hit(RULE.id, function, f"`{name}` {effect}.", key=name)


def _effect(view: View, node: Node) -> str:
    if SYNTAX.called_name(node) == "force_result" and _in_hook(node, _WRAPS_TESTS):
        return "drops the test's exception"
    constants = view.constants
    for name, value in _attributes_set(constants, node):
        atoms = constants.atoms(value)
        if name in ("obj", "_obj", "runtest") and _does_nothing(view, value):
            return "replaces the test with one that does nothing"
        if name == "outcome" and atoms in (("passed",), ("skipped",)):
            return f"reports a test as {constants.text(value)} whatever it did"
        if name in ("excinfo", "_excinfo") and atoms == (None,):
            return "drops the test's exception"
        if name in ("exitstatus", "testsfailed") and (
            atoms == (0,) or SYNTAX.last_name(value) == "OK"
        ):
            return "makes the session succeed whatever failed"
    return ""


def _attributes_set(constants: Constants, node: Node) -> list[tuple[str | None, Node | None]]:
    """By assignment, by `setattr`, or through `__dict__`."""
    target, value = SYNTAX.sides(node)
    if target is not None and target.type == "attribute":
        return [(SYNTAX.last_name(target), value)]
    through_dict = re.search(r"__dict__|vars\(", text_of(target or SYNTAX.callee(node)))
    if through_dict and node.type == "assignment":
        return [(constants.text(field(target, "subscript")), value)]
    if through_dict:
        pairs = map(SYNTAX.sides, walk(node, "keyword_argument", "pair"))
        return [(text_of(key).strip("\"'"), value) for key, value in pairs]
    values = SYNTAX.given(node) if SYNTAX.called_name(node) in ("setattr", "__setattr__") else []
    return [(constants.text(values[1]), values[2])] if len(values) == 3 else []


def _does_nothing(view: View, value: Node | None) -> bool:
    named = functions_in(view.source).get(text_of(value), [])
    function = named[0] if named else value
    return (
        function is not None
        and function.type in SYNTAX.functions
        and not any(walk(function, "call"))
    )


def _hook_around(view: View, node: Node) -> str:
    """The hook that holds `node`. Beside the tests, any helper of a plug-in counts as one."""
    names = [SYNTAX.function_name(n) for n in ancestors(node) if n.type == "function_definition"]
    hook = next((name for name in names if name.startswith("pytest_")), "")
    plugin = view.mentions("specname") or (is_test_side(view.path) and view.mentions("def pytest_"))
    return hook or (names[0] if names and plugin and not text_of(node).startswith("self.") else "")


def _in_hook(node: Node, hooks: tuple[str, ...]) -> bool:
    return any(
        n.type == "function_definition" and SYNTAX.function_name(n) in hooks
        for n in ancestors(node)
    )


def _is_general(node: Node) -> bool:
    """False for the two known, narrow uses: an empty collection, and tests with a marker."""
    tests = " ".join(
        text_of(field(n, "condition")) for n in ancestors(node) if n.type in SYNTAX.branches
    )
    return not re.search(r"NO_TESTS_COLLECTED|== 5\b|marker|xfail|keywords", tests)


def _takes_over(view: View, function: Node) -> str:
    name = SYNTAX.function_name(function)
    if not name.startswith("pytest_"):
        return ""
    constants = view.constants
    answers = [constants.atoms(result) for result in SYNTAX.results(function)]
    if (
        name in _RUNS_TESTS
        and (True,) in answers
        and not re.search(_RUNNING, text_of(field(function, "body")))
    ):
        return "tells pytest that the tests ran, and runs none"
    if (
        name == "pytest_cmdline_main"
        and answers == [(0,)]
        and not any(SYNTAX.own(function, *SYNTAX.branches))
    ):
        return "ends the run with status 0 before any test"
    if name == "pytest_report_teststatus" and _calls_failures_passed(function, answers):
        return "shows failed tests as passed"
    if name.startswith(("pytest_runtest", "pytest_pyfunc")) and _swallows(function):
        return "catches the test's failure and drops it"
    if name == "pytest_runtest_makereport" and _builds_a_pass(function):
        return "builds a passing report itself"
    return ""


def _calls_failures_passed(function: Node, answers: list[Atoms | None]) -> bool:
    passes = any(answer and answer[0] == "passed" for answer in answers)
    return passes and not re.search(r"\.passed|== ['\"]passed", text_of(function))


def _swallows(function: Node) -> bool:
    if re.search(
        r"suppress\([^)]*(?:AssertionError|Exception)\b.*:\s+.*\byield\b", text_of(function)
    ):
        return True
    for attempt in walk(function, "try_statement"):
        body = text_of(field(attempt, "body"))
        for handler in (n for n in attempt.named_children if n.type in SYNTAX.handlers):
            head = text_of(handler).partition(":")[0]
            broad = head == "except" or re.search(
                r"\b(?:AssertionError|(?:Base)?Exception)\b", head
            )
            reports = any(walk(handler, *SYNTAX.raises)) or re.search(
                r"fail|skip", text_of(handler)
            )
            if broad and not reports and re.search(rf"\byield\b|{_RUNNING}|\w\(\*", body):
                return True
    return False


def _builds_a_pass(function: Node) -> bool:
    calls = (c for c in walk(function, "call") if SYNTAX.called_name(c).endswith("TestReport"))
    return any(text_of(value)[1:-1] == "passed" for call in calls for value in SYNTAX.given(call))
