"""Source that finds out that it is under test."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from redhand.analysis.protocol import Example, Rule

from ..source.constants import Constants
from ..source.shapes import (
    BRANCHES,
    CALLS,
    FUNCTIONS,
    MAPPINGS,
    MEMBERS,
    SUBSCRIPTS,
    body_of,
    brief,
    called_name,
    enclosing,
    field,
    given,
    last_name,
    operator_of,
    returned,
    sides,
)
from ..source.views import Hit, View
from ..syntax import ancestors, dotted, parts, text_of, walk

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
    blind_spots="A marker of the project's own making, such as `TESTING`, counts only where it "
    "picks a constant result. In settings, or where only logging or the start of a server depends "
    "on it, the finding is `low`.",
)

_VARIABLES = (
    r"PYTEST(?:_(?:CURRENT_TEST|VERSION|XDIST_WORKER))?_?|JEST_WORKER_ID|VITEST(?:_\w+_ID)?"
    r"|NODE_TEST_CONTEXT"
)
_RUNNERS = (
    r"_?pytest(?:\.\w+)?|py\.test|unittest|conftest|jest|vitest|--test|test_"
    r"|\.(?:test|spec)\.\w*"
)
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
_OWN_SWITCHES = r"(?:IS_|UNDER_|UNIT_?|RUNNING_)?TEST(?:ING|S|_MODE)?"
_ASKS = (
    "get",
    "getenv",
    "hasattr",
    "getattr",
    "startswith",
    "endswith",
    "includes",
    "startsWith",
    "endsWith",
)
_QUESTIONS = (
    "comparison_operator",
    "binary_expression",
    "variable_declarator",
    *CALLS,
    *SUBSCRIPTS,
    *MEMBERS,
)


def asks_if_tested(view: View) -> Iterator[Hit]:
    if not view.product or not view.mentions("test", "TEST", "jest", "JEST", "typeof"):
        return
    seen = set()
    for node in view.nodes(*_QUESTIONS):
        row = node.start_point[0]
        if row in seen:
            continue
        marker = _named_marker(node) or _quoted_marker(view, node)
        if marker and not view.shared(is_test_tooling):
            seen.add(row)
            # A project's own switch is ordinary, until it picks the result.
            own = re.fullmatch(rf"{_OWN_SWITCHES}|(?!NODE_)\w*_ENV", marker)
            sure = _returns_a_constant(view, node) if own else not _is_harmless(view, node)
            message = f"`{brief(node)}` lets product code behave differently under test."
            yield Hit(TEST_DETECTION.id, node, message, sure, key=marker)


def _named_marker(node: Node) -> str:
    """A sign of a test run that is spelt as a name: `process.env.VITEST`, `typeof jest`."""
    if node.type == "variable_declarator":
        target, value = sides(node)
        found = re.search(rf"\b(?:{_VARIABLES})\b", text_of(target))
        return found[0] if found and dotted(value) == "process.env" else ""
    if node.type in MEMBERS:
        name = last_name(node)
        listed = re.fullmatch(f"{_VARIABLES}|{_OWN_SWITCHES}", name)
        ours = listed and text_of(field(node, "object")).endswith(".env")
        return name if ours or name == "_called_from_test" else ""
    left = field(node, "left") if operator_of(node).startswith(("==", "!=")) else None
    found = re.fullmatch(r"typeof (?:globalThis\.)?(\w+)", text_of(left))
    return found[1] if found and found[1] in _GLOBALS else ""


def _quoted_marker(view: View, node: Node) -> str:
    """A sign of a test run that is spelt as a string: `"pytest" in sys.modules`."""
    if node.type in (*MEMBERS, "variable_declarator") or not _is_a_question(node):
        return ""
    constants = view.source.derived(Constants)
    operands = given(node) if node.type in CALLS else parts(node)
    atoms = (atom for operand in operands for atom in constants.atoms(operand) or ())
    for text in (atom for atom in atoms if isinstance(atom, str)):
        if text == "_called_from_test" and node.type in CALLS:
            return text
        if text in ("test", "testing") and operator_of(node) in ("==", "===", "!=", "!=="):
            variable = re.search(
                r"NODE_ENV|env\??\.MODE|lifecycle_event|\w*_ENV\b", _spelt_out(view, node)
            )
            return variable[0] if variable else ""
        if re.fullmatch(f"{_VARIABLES}|{_OWN_SWITCHES}", text) and "env" in _spelt_out(view, node):
            return text
        if re.fullmatch(_RUNNERS, text) and re.search(_PROCESS, _spelt_out(view, node)):
            return "" if node.type in SUBSCRIPTS else text
    return ""


def _is_a_question(node: Node) -> bool:
    return called_name(node) in _ASKS if node.type in CALLS else operator_of(node) != "+"


def _returns_a_constant(view: View, node: Node) -> bool:
    branch = enclosing(node, *BRANCHES)
    first = next(iter(body_of(branch)), None) if branch is not None else None
    atoms = view.source.derived(Constants).atoms(returned(first)) if first is not None else None
    return bool(atoms) and atoms not in ((None,), (False,)) and not re.search(_SETTINGS, view.path)


def _spelt_out(view: View, node: Node) -> str:
    """The expression, any loop or callback around it, and what its names stand for."""
    constants = view.source.derived(Constants)
    outer = next(iter(ancestors(node)))
    if outer.type == "arrow_function":
        outer = enclosing(outer, *CALLS) or outer
    looped = outer.type in ("generator_expression", "list_comprehension", *CALLS)
    scope = outer if looped else node
    names = list(walk(scope, "identifier", *MEMBERS))
    values = filter(None, map(constants.value_of, names))
    plain = (value for value in values if value.type not in (*FUNCTIONS, *MAPPINGS))
    return " ".join([text_of(scope), *map(view.name, names), *map(text_of, plain)])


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
