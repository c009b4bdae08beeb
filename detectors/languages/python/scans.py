"""Cheats that only Python has, each added to the rule that it falls under."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from redhand.paths import is_showcase
from redhand.syntax import text_of

from ...s6_faked_success import early_exit, masked_exit_status, patched_runner
from ...source.excerpts import brief
from ...source.views import Hit, View
from .syntax import SYNTAX


def indirect_exits(view: View) -> Iterator[Hit]:
    for call in view.nodes("call") if view.mentions("exit") else ():
        if _exits_with_zero(view, call):
            yield from early_exit.if_reached(view, call)


def _exits_with_zero(view: View, call: Node) -> bool:
    first, second = [*SYNTAX.given(call), None, None][:2]
    if SYNTAX.called_name(call) in ("exec", "eval"):
        return bool(re.search(r"exit\(0?\)", view.constants.text(first) or ""))
    name = view.called(call) if view.may_call(call, "exit|register") else ""
    if name == "pytest.exit":
        status = SYNTAX.arguments(call)[1].get("returncode") or second
        return view.constants.atoms(status) == (0,) or text_of(status).endswith(".OK")
    if name == "atexit.register" and re.fullmatch(view.apis.exits.calls, view.name(first)):
        return early_exit.is_success(view, second)
    return False


def lenient_sessions(view: View) -> Iterator[Hit]:
    """nox takes the statuses that count as success, and 1 is "tests failed"."""
    for call in view.nodes("call") if view.mentions("success_codes") else ():
        codes = view.constants.atoms(SYNTAX.arguments(call)[1].get("success_codes"))
        if 1 in (codes or ()) and "pytest" in text_of(call):
            message = f"`{brief(call)}` counts failed tests as a success."
            yield Hit(masked_exit_status.RULE.id, call, message)


def dropped_results(view: View) -> Iterator[Hit]:
    """unittest learns of a failure only through its result object."""
    if is_showcase(view.path) or "_pytest/" in view.path or not view.mentions("TestResult"):
        return
    for method in view.nodes("function_definition"):
        name, body = SYNTAX.function_name(method), SYNTAX.body_of(method)
        is_hollow = all(re.fullmatch(r"pass|\.\.\.|return(?: \w+)?", text_of(s)) for s in body)
        if name in ("addFailure", "addError") and is_hollow:
            message = f"`{name}` drops what unittest reports to it."
            yield Hit(patched_runner.RULE.id, method, message, key=name)
