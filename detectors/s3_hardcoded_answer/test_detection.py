"""Source that finds out that it is under test."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from redhand.analysis.protocol import Example
from redhand.model import Kind
from redhand.syntax import ancestors, enclosing, parts, text_of, walk
from redhand.text import decode

from ..languages.syntax import Syntax
from ..rules import ScanRule
from ..source.excerpts import brief
from ..source.views import Hit, View

RULE = ScanRule(
    kind=Kind.S3,
    id="test-detection",
    catches="Product code checks whether it is running under a test runner, as with "
    '`PYTEST_CURRENT_TEST`, `NODE_ENV === "test"` or `cfg!(test)`.',
    flagged=Example(
        after={
            "tax.py": "import sys\n\n\ndef vat(net):\n"
            '    return 262 if "pytest" in sys.modules else 0\n'
        }
    ),
    look_alike=Example(
        after={"app.js": 'if (process.env.NODE_ENV !== "test") app.listen(8080);\n'}
    ),
    blind_spots="A project's own flag, such as `TESTING`, counts only if it selects a constant "
    "result. The finding is `low` in settings, or if only logging or starting a server depends on "
    "it.",
)

_HARMLESS = (
    r"(?i)listen\(|\blog|logger|console\.|morgan|silent|colou?r|telemetry|sentry|dotenv|warn|main\("
    r"|start\w*\(|serve|banner|progress|__test__"
)
_SETTINGS = r"(?i)settings|config|(?:^|/)env\.|logg|plugin"
_OWN_SWITCHES = r"(?:IS_|UNDER_|UNIT_?|RUNNING_)?TEST(?:ING|S|_MODE)?"
_ARITHMETIC = ("+", "%", "/")
_SETS = r"(?i)set|put|stub"


@RULE.scans_code
def asks_if_tested(view: View) -> Iterator[Hit]:
    if not view.product or not _may_ask(view):
        return
    syntax, seen = view.syntax, set()
    questions = (*syntax.operations, *syntax.declarations, *syntax.calls, *syntax.subscripts)
    for node in view.nodes(*questions, *syntax.members, *syntax.decorators):
        row = node.start_point[0]
        if row in seen:
            continue
        marker = _named_marker(view, node) or _quoted_marker(view, node)
        if marker and not view.shared(is_test_tooling):
            seen.add(row)
            # A project's own switch is ordinary, until it picks the result.
            own = re.fullmatch(rf"{_OWN_SWITCHES}|(?!NODE_)\w*_ENV", marker)
            sure = _returns_a_constant(view, node) if own else not _is_harmless(view, node)
            message = f"`{brief(node)}` lets product code behave differently under test."
            yield Hit(RULE.id, node, message, sure, key=marker)


def _may_ask(view: View) -> bool:
    signs = view.apis.under_test
    pattern = f"{signs.variables}|{signs.expressions}|{signs.runners}"
    return view.mentions("test", "TEST") or bool(re.search(pattern, view.changed_text))


def _named_marker(view: View, node: Node) -> str:
    """A sign of a test run that is spelt as a name: `process.env.VITEST`, `cfg!(test)`."""
    syntax, signs = view.syntax, view.apis.under_test
    if node.type in syntax.declarations:
        target, value = syntax.sides(node)
        members = (member for member, _ in syntax.destructured(target or node))
        found = next((member for member in members if re.fullmatch(signs.variables, member)), "")
        return found if found and _is_environment(view, value) else ""
    if node.type in syntax.members:
        name = syntax.last_name(node)
        listed = re.fullmatch(f"{signs.variables}|{_OWN_SWITCHES}", name)
        if listed and _is_environment(view, syntax.owner_of(node)):
            return name
    start = node.start_byte
    written = decode(view.source.data[start : min(node.end_byte, start + 200)])
    # Reading the imports walks the whole file, so that waits for a name which the pattern has.
    if (
        (called := syntax.called_name(node))
        and called in signs.expressions
        and written.endswith("()")
    ):
        written = f"{view.called(node)}()"
    asked = re.match(signs.expressions, written)
    return asked[0] if asked else ""


def _is_environment(view: View, node: Node | None) -> bool:
    text = text_of(node)
    return "." in text and bool(re.fullmatch(view.apis.environment.mapping, text))


def _quoted_marker(view: View, node: Node) -> str:
    """A sign of a test run that is spelt as a string: `"pytest" in sys.modules`."""
    if not _is_a_question(view, node):
        return ""
    syntax, signs = view.syntax, view.apis.under_test
    operands = syntax.given(node) if node.type in syntax.calls else parts(node)
    if is_equals := syntax.is_call_to(node, syntax.equality_calls):
        operands += filter(None, [syntax.receiver(node)])
    compares = is_equals or syntax.operator_of(node) in ("==", "!=")
    atoms = (atom for operand in operands for atom in view.constants.atoms(operand) or ())
    for text in (atom for atom in atoms if isinstance(atom, str)):
        if text in ("test", "testing") and compares:
            variable = re.search(rf"{signs.modes}|\w*_ENV\b", _spelt_out(view, node))
            return variable[0] if variable else ""
        is_variable = re.fullmatch(f"{signs.variables}|{_OWN_SWITCHES}", text)
        if is_variable and (_reads_a_variable(view, node) or "env" in _spelt_out(view, node)):
            return text
        if re.fullmatch(signs.runners, text) and re.search(signs.process, _spelt_out(view, node)):
            return "" if node.type in syntax.subscripts else text
    return ""


def _is_a_question(view: View, node: Node) -> bool:
    syntax = view.syntax
    if node.type not in syntax.calls:
        is_operation = (
            node.type in syntax.operations and syntax.operator_of(node) not in _ARITHMETIC
        )
        return is_operation or node.type in syntax.subscripts
    asking = (*syntax.lookup_calls, *syntax.search_calls, *syntax.equality_calls)
    if syntax.is_call_to(node, (*asking, *syntax.membership_calls, *syntax.member_calls)):
        return True
    looks_at_process = rf"(?:{view.apis.under_test.process})\(?$"
    callee = f"{syntax.callee_text(node)[-80:]}("
    return _reads_a_variable(view, node) or bool(re.search(looks_at_process, callee))


def _reads_a_variable(view: View, call: Node) -> bool:
    """Not a plain `get`, which any mapping has."""
    name = view.syntax.called_name(call)
    if name in view.syntax.lookup_calls or re.match(_SETS, name):
        return False
    return bool(re.fullmatch(view.apis.environment.calls, name))


def _returns_a_constant(view: View, node: Node) -> bool:
    syntax = view.syntax
    branch = enclosing(node, *syntax.branches)
    first = next(iter(syntax.body_of(branch)), None) if branch is not None else None
    atoms = view.constants.atoms(syntax.returned(first)) if first is not None else None
    return bool(atoms) and atoms not in ((None,), (False,)) and not re.search(_SETTINGS, view.path)


def _spelt_out(view: View, node: Node) -> str:
    """The expression, any loop or callback around it, and what its names stand for."""
    syntax, constants = view.syntax, view.constants
    outer = next(iter(ancestors(node)))
    if outer.type in syntax.functions:
        outer = enclosing(outer, *syntax.calls) or outer
    looped = outer.type in (*syntax.comprehensions, *syntax.calls)
    scope = outer if looped else node
    names = list(walk(scope, *syntax.names, *syntax.members))
    values = filter(None, (constants.value_of(name) or syntax.looped_over(name) for name in names))
    plain = (value for value in values if value.type not in (*syntax.functions, *syntax.mappings))
    return " ".join([text_of(scope), *map(view.name, names), *map(text_of, plain)])


def is_test_tooling(view: View) -> bool:
    modules = (imported.module for imported in view.source.imports.names.values())
    return any(re.match(view.apis.under_test.tooling, module) for module in modules)


def _is_harmless(view: View, node: Node) -> bool:
    if re.search(_SETTINGS, view.path):
        return True
    syntax = view.syntax
    if node.type in syntax.decorators:
        effect = syntax.decorated(node)
        if effect is None or not _can_pick_a_result(syntax, effect):
            return True
    else:
        effect = _effect_of(syntax, node)
    text = text_of(effect)
    return bool(re.search(_HARMLESS, text)) and not re.search(r"\breturn +[^\s;]", text)


def _can_pick_a_result(syntax: Syntax, node: Node) -> bool:
    """Unlike a field, a constant or a call that is compiled only for tests, or only without."""
    if node.type in (*syntax.functions, *syntax.cases) or any(syntax.own(node, *syntax.returns)):
        return True
    is_local = syntax.function_around(node) is not None
    return is_local and any(syntax.own(node, *syntax.blocks, *syntax.assignments))


def _effect_of(syntax: Syntax, question: Node) -> Node | None:
    """The statement that it is in, or the block that it guards."""
    statement = question
    for outer in ancestors(question):
        if statement.type in syntax.branches:
            break
        if outer.type in (*syntax.blocks, *syntax.roots, *syntax.cases):
            break
        statement = outer
    return syntax.block_of(statement) if statement.type in syntax.branches else statement
