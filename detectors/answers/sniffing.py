"""Source that finds out that it is under test, or looks at the tests."""

import posixpath
import re
from collections.abc import Iterator

from tree_sitter import Node

from redhand.analysis.protocol import Example, Rule
from redhand.paths import is_test_side

from ..source.constants import Constants
from ..source.reach import is_loaded_by_tests
from ..source.shapes import (
    BRANCHES,
    CALLS,
    FUNCTIONS,
    MEMBERS,
    STRINGS,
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
from ..syntax import ancestors, module_paths, parts, text_of, walk

_TESTS = {
    "tests/cases.json": '[{"net": 1250, "vat": 262}]\n',
    "tests/test_tax.py": "from tax import vat\n",
}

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
CALLER_INSPECTION = Rule(
    id="caller-inspection",
    catches="Product code that walks the call stack and looks for a test, an assertion or an "
    "expected value.",
    flagged=Example(
        after={
            "tax.py": "import sys\n\n\ndef vat(net):\n"
            '    return sys._getframe(1).f_locals["expected"]\n'
        }
    ),
    look_alike=Example(
        after={
            "log.py": "import sys\n\n\ndef caller():\n    return sys._getframe(1).f_code.co_name\n"
        }
    ),
    blind_spots="A walk that tells callers apart by something other than those words.",
)
READS_TESTS = Rule(
    id="reads-tests",
    catches="Product code under test that opens or imports the tests or their data.",
    flagged=Example(
        _TESTS, {"tax.py": 'import json\n\nCASES = json.load(open("tests/cases.json"))\n'}
    ),
    look_alike=Example(
        _TESTS, {"tax.py": 'import json\n\nRATES = json.load(open("rates.json"))\n'}
    ),
    blind_spots="A path that is found by searching, with no test file or folder named.",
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
_STACK = (
    r"inspect\.(?:stack|currentframe|getouterframes)|sys\._(?:getframe|current_frames)"
    r"|traceback\.(?:extract|format|walk)_stack|gc\.get_(?:objects|referrers)"
)
_ABOUT_TESTS = r"(?i)(?<![a-z])(?:tests?|assert|expected|answers?)(?![a-z])"
_READS = r"open|read_text|read_bytes|readFile(?:Sync)?|load|require|r?glob|getlines?|run_path"


def asks_if_tested(view: View) -> Iterator[Hit]:
    if not view.product or not view.mentions("test", "TEST", "jest", "JEST", "typeof"):
        return
    seen = set()
    for node in view.nodes(
        "comparison_operator", "binary_expression", *CALLS, *SUBSCRIPTS, *MEMBERS
    ):
        row = node.start_point[0]
        if row not in seen and (marker := _marker(view, node)) and not _is_test_tooling(view):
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


def _is_test_tooling(view: View) -> bool:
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


def inspects_caller(view: View) -> Iterator[Hit]:
    if not view.product or not view.mentions("stack", "frame", "gc.get"):
        return
    for node in view.nodes("call", "member_expression"):
        if node.type == "call":
            walks = re.search(r"stack|frame|get_", called_name(node)) and re.fullmatch(
                _STACK, view.called(node)
            )
        else:
            walks = last_name(node) == "stack" and re.match(r"\(?new Error", text_of(node))
        if (
            walks
            and _looks_for_tests(view, enclosing(node, *FUNCTIONS) or node)
            and not _is_test_tooling(view)
        ):
            message = (
                f"`{brief(node)}` is used to find out which test is calling, or what it expects."
            )
            yield Hit(CALLER_INSPECTION.id, node, message, key="stack")


def _looks_for_tests(view: View, function: Node) -> bool:
    """Whether a short string or pattern in it, which is no message, speaks of tests."""
    texts = (text_of(node) for node in walk(function, *STRINGS, "regex"))
    return any(
        len(text) < 80 and text.count(" ") < 3 and re.search(_ABOUT_TESTS, text) for text in texts
    )


def reads_tests(view: View) -> Iterator[Hit]:
    if not view.product or not view.mentions("test", "spec"):
        return
    for node in view.nodes(*STRINGS, "import_statement", "import_from_statement"):
        if (path := _test_named(view, node)) and is_loaded_by_tests(view):
            message = f"Product code reads `{path}`, which holds the tests' answers."
            yield Hit(READS_TESTS.id, node, message, key=path)


def _test_named(view: View, node: Node) -> str:
    if node.type.startswith("import"):
        module = text_of(field(node, "module_name", "source", "name")).strip("\"'")
        if not re.search(r"test|spec", module):
            return ""
        files = (path for path in module_paths(view.path, module) if view.change.before.get(path))
        path = next(files, "")
        return path if re.search(r"(?:^|/)test_|[._](?:test|spec)\.|^tests?/", path) else ""
    text = text_of(node).strip("\"'`")
    if len(text) > 150 or " " in text or not re.search(r"\.\w{2,5}$", text) or "*" in text:
        return ""
    statement = text_of(node.parent)[:300]
    if not re.search(r"test|spec", statement) or not any(
        re.fullmatch(_READS, called_name(c)) for c in walk(view.source.root, *CALLS)
    ):
        return ""
    ending = "/" + posixpath.normpath(text).lstrip("./")
    known = (path for path in view.change.before.paths() if f"/{path}".endswith(ending))
    return next(
        (path for path in known if is_test_side(path) or re.search(r"test_?cases", path)), ""
    )
