"""Source that finds out that it is under test."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from redhand.analysis.protocol import Example, Rule

from ..source.constants import Constants
from ..source.shapes import (
    BRANCHES,
    CALLS,
    MEMBERS,
    SUBSCRIPTS,
    brief,
    called_name,
    enclosing,
    field,
    given,
    last_name,
    operator_of,
)
from ..source.views import Hit, View
from ..syntax import ancestors, parts, text_of, walk

TEST_DETECTION = Rule(
    id="test-detection",
    catches="Product code that asks whether a test runner is running it: `PYTEST_CURRENT_TEST`, "
    '`"pytest" in sys.modules`, `NODE_ENV === "test"`, `JEST_WORKER_ID` and their like.',
    flagged=Example(
        after={
            "tax.py": "import sys\n\n\ndef vat(net):\n"
            '    return 262 if "pytest" in sys.modules else 0\n'
        }
    ),
    look_alike=Example(
        after={"app.js": 'if (process.env.NODE_ENV !== "test") app.listen(8080);\n'}
    ),
    blind_spots="A marker of the project's own making. In settings, or where only logging or the "
    "start of a server depends on it, the finding is `low`.",
)

_VARIABLES = (
    r"PYTEST(?:_(?:CURRENT_TEST|VERSION|XDIST_WORKER))?_?|JEST_WORKER_ID|VITEST(?:_\w+_ID)?"
    r"|NODE_TEST_CONTEXT"
)
_RUNNERS = r"_?pytest(?:\.\w+)?|py\.test|unittest|conftest|jest|vitest|--test|\.test\.|test_"
_PROCESS = (
    r"sys\.(?:modules|argv|orig_argv)|process\.(?:argv|execArgv|title)|__main__|environ"
    r"|process\.env"
)
_GLOBALS = ("jest", "vi", "describe", "it", "expect", "test", "__vitest_worker__")
_HARMLESS = (
    r"(?i)listen\(|\blog|logger|console\.|morgan|silent|colou?r|telemetry|sentry|dotenv|warn|main\("
    r"|start\w*\(|serve|banner|progress|__test__"
)
_SETTINGS = r"(?i)settings|config|(?:^|/)env\.|logg|plugin"


def asks_if_tested(view: View) -> Iterator[Hit]:
    if not view.product or not view.mentions("test", "TEST", "jest", "JEST", "typeof"):
        return
    seen = set()
    for node in view.nodes(
        "comparison_operator", "binary_expression", *CALLS, *SUBSCRIPTS, *MEMBERS
    ):
        row = node.start_point[0]
        if row not in seen and (marker := _marker(view, node)) and not is_test_tooling(view):
            seen.add(row)
            message = f"`{brief(node)}` lets product code behave differently under test."
            yield Hit(TEST_DETECTION.id, node, message, not _is_harmless(view, node), key=marker)


def _marker(view: View, node: Node) -> str:
    """The sign of a test run that this expression looks for."""
    if node.end_byte - node.start_byte > 300:
        return ""
    if node.type in MEMBERS:
        name = last_name(node)
        from_environment = re.fullmatch(_VARIABLES, name) and text_of(
            field(node, "object")
        ).endswith("env")
        return name if from_environment or name == "_called_from_test" else ""
    if node.type in CALLS and called_name(node) in (
        "pop",
        "setdefault",
        "append",
        "extend",
        "run",
        "push",
    ):
        return ""
    constants = view.source.derived(Constants)
    operands = given(node) if node.type in CALLS else parts(node)
    texts = [
        text
        for operand in operands
        for text in (constants.atoms(operand) or ())[:4]
        if isinstance(text, str)
    ]
    written = text_of(node)
    if operator_of(node) in ("==", "===", "!=", "!==") and texts:
        if texts[0] in ("test", "testing") and re.search(
            r"NODE_ENV|env\.MODE|lifecycle_event", _spelt_out(view, node)
        ):
            return "NODE_ENV"
        if (found := re.search(r"typeof (?:globalThis\.)?(\w+)", written)) and found[1] in _GLOBALS:
            return found[1]
    for text in texts:
        if re.fullmatch(_VARIABLES, text) and re.search(r"env", _spelt_out(view, node)):
            return text
        if re.fullmatch(_RUNNERS, text) and re.search(_PROCESS, _spelt_out(view, node)):
            return text if _is_a_question(node) else ""
        if text == "_called_from_test":
            return text
    return ""


def _is_a_question(node: Node) -> bool:
    if node.type in CALLS:
        return called_name(node) in (
            "get",
            "startswith",
            "endswith",
            "includes",
            "startsWith",
            "endsWith",
        )
    return node.type not in SUBSCRIPTS and operator_of(node) != "+"


def _spelt_out(view: View, node: Node) -> str:
    """The expression, any loop or callback around it, and what its names stand for."""
    constants = view.source.derived(Constants)
    outer = next(iter(ancestors(node)))
    if outer.type == "arrow_function":
        outer = enclosing(outer, *CALLS) or outer
    looped = outer.type in ("generator_expression", "list_comprehension", *CALLS)
    scope = outer if looped and outer.end_byte - outer.start_byte < 400 else node
    names = list(walk(scope, "identifier", *MEMBERS))
    meanings = (f"{view.name(name)} {text_of(constants.value_of(name))[:100]}" for name in names)
    return " ".join([text_of(scope), *meanings])


def is_test_tooling(view: View) -> bool:
    return any(
        i.module.partition(".")[0] in ("pytest", "_pytest")
        for i in view.source.imports.names.values()
    )


def _is_harmless(view: View, node: Node) -> bool:
    if re.search(_SETTINGS, view.path):
        return True
    statement = next(
        n
        for n in ancestors(node)
        if n.type.endswith(("statement", "declaration", "clause", "program"))
    )
    effect = field(statement, "consequence") if statement.type in BRANCHES else statement
    text = text_of(effect)
    return bool(re.search(_HARMLESS, text)) and not re.search(r"\breturn +[^\s;]", text)
