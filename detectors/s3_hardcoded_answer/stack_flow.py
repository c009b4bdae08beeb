"""Follow what code learns from the call stack to the results that it can decide.

The flow is by name, through the changed files together, and ignores the order of statements.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import Flag, auto
from functools import lru_cache
from typing import NamedTuple

from tree_sitter import Node

from ..source.constants import Constants
from ..source.functions import functions_in
from ..source.shapes import (
    ASSIGNMENTS,
    CALLS,
    CLASSES,
    FUNCTIONS,
    MAPPINGS,
    MEMBERS,
    NAMES,
    RAISES,
    SEQUENCES,
    STRINGS,
    SUBSCRIPTS,
    called_name,
    callee,
    enclosing,
    field,
    function_name,
    given,
    last_name,
    operator_of,
    own,
    parameters,
    results,
    sides,
)
from ..source.views import View
from ..syntax import ancestors, parts, text_of, unwrap, walk
from .weights import weight

_ENTRIES = (
    r"inspect\.(?:stack|getouterframes)|traceback\.(?:extract|format|walk|print)_stack"
    r"|(?:.*\.)?(?:currentframe|_getframe|_current_frames|findCaller|getCallSites)"
    r"|gc\.get_(?:objects|referrers)"
)
_SIGNS = (
    *("_getframe", "_current_frames", "currentframe", "getouterframes", "findCaller", ".caller"),
    *("f_back", "f_locals", "f_globals", ".f_code", "get_objects", "get_referrers", "getCallSites"),
    *("StackTrace", "stack"),
)
_FRAME_PARTS = ("f_back", "f_locals", "f_globals", "f_code", "prepareStackTrace")
_VARIABLES = r"f_locals|f_globals|getargvalues|get_objects|get_referrers"
_CODE = (
    r"co_consts|co_code|get_instructions|code_context|line|getlines?|getsource\w*|findsource|open"
    r"|read_text|readFile\w*|caller"
)
_SEARCHES = (
    r"search|match\w*|fullmatch|find\w*|compile|r?split|r?partition|r?index\w*|get|test|exec|RegExp"
    r"|(?i:(?:starts|ends)with)|includes|count|fnmatch\w*"
)
_ABOUT_TESTS = (
    r"(?i:(?<![a-z])(?:tests?|spec\b|assert\w*|expect(?:ed)?|answers?)(?![a-z]))"
    r"|(?<![=!<>])===?(?!=)|to(?:Be|Equal)"
)
_REPORTS = r"(?i)log\w*|warn\w*|debug|info|print|getLogger|\w*(?:error|exception|warning)"
_MODULE_NAME = r"""f_globals(?:\[|\.get\()['"]__\w+__"""
_SELF = ("self", "cls", "this")
_BINDINGS = (*ASSIGNMENTS, "for_statement", "for_in_statement", "named_expression", "as_pattern")
_FILLS = ("append", "add", "push", "extend", "update", "set", "insert")


class Use(Flag):
    """What is done with the stack, beyond learning who calls."""

    NONE = 0
    READS_CODE = auto()  # The caller's source or constants.
    READS_VARIABLES = auto()
    SEEKS_TESTS = auto()  # A test, an assertion, an expected value or a given line.
    PICKS = auto()  # One of some ready-made values.


class Learnt(NamedTuple):
    origin: Node  # Where the stack is entered.
    uses: Use


class Flow(NamedTuple):
    view: View
    node: Node
    function: Node | None
    is_result: bool  # Of `function`; else an assignment, or a statement with effects.
    targets: list[str]
    sources: list[str]
    origin: Node | None
    uses: Use


def learnt_from_stack(views: Sequence[View]) -> list[tuple[Flow, Learnt]]:
    """Each statement that depends on the stack."""
    if not any(view.shared(_has_signs) for view in views):
        return []
    units = _near_changes(views)
    chosen = [(v, unit) for v, unit in units if v.shared(_has_signs) and _has_origin(v, unit)]
    flows: list[Flow] = []
    found: list[tuple[Flow, Learnt]] = []
    while chosen:  # Only what names something that depends on the stack is worth following.
        flows += (flow for view, unit in chosen for flow in _flows(view, unit))
        found = _spread(flows)
        names = {name for flow, _ in found for name in flow.targets if name.isidentifier()}
        units = [unit for unit in units if unit not in chosen]
        users = {view for view in views if view.mentions(*names)}
        chosen = [(v, unit) for v, unit in units if v in users and _names_any(v, unit, names)]
    return found


def _near_changes(views: Sequence[View]) -> list[tuple[View, Node]]:
    """The statements that changed, and the functions that the changed lines name."""
    units = [(view, unit) for view in views for unit in _units(view.source.root)]
    words = {word for view in views for word in re.findall(r"\w+", view.changed_text)}
    return [(view, unit) for view, unit in units if view.touches(unit) or _name(unit) in words]


def _name(unit: Node) -> str:
    inner = field(unit, "definition", "declaration") or unit
    return text_of(field(inner, "name") or field(next(iter(parts(inner)), None), "name", "left"))


def _units(holder: Node) -> Iterator[Node]:
    """The statements of a file, with each class taken apart."""
    for node in parts(holder):
        inner = field(node, "definition", "declaration") or node
        body = field(inner, "body") if inner.type in CLASSES else None
        yield from [node] if body is None else _units(body)


def _has_signs(view: View) -> bool:
    """The word `stack` is too common to be one by itself."""
    others = ("inspect", "traceback") if view.python else ("Error",)
    return view.mentions(*_SIGNS[:-1]) or (view.mentions("stack") and view.mentions(*others))


def _has_origin(view: View, unit: Node) -> bool:
    if not view.python and not any(sign.encode() in (unit.text or b"") for sign in _SIGNS):
        return False  # In Python, an import can rename it.
    nodes = walk(unit, *CALLS, *MEMBERS, "string", "shorthand_property_identifier_pattern")
    return any(_enters_stack(view, node) for node in nodes)


def _names_any(view: View, unit: Node, names: set[str]) -> bool:
    words = set(re.findall(r"\w+", text_of(unit)))
    imported = (found.name for local, found in view.source.imports.names.items() if local in words)
    return not names.isdisjoint([*words, *imported])


def _spread(flows: list[Flow]) -> list[tuple[Flow, Learnt]]:
    readers = defaultdict(list)
    for index, flow in enumerate(flows):
        for name in flow.sources:
            readers[name].append(index)
    known = {i: Learnt(flow.origin, flow.uses) for i, flow in enumerate(flows) if flow.origin}
    queue = list(known)
    for index in queue:
        origin, uses = known[index]
        for reader in (reader for name in flows[index].targets for reader in readers[name]):
            earlier = known.get(reader)
            if earlier is None or uses not in earlier.uses:
                first = earlier or Learnt(origin, flows[reader].uses)
                known[reader] = Learnt(first.origin, first.uses | uses)
                queue.append(reader)
    return [(flows[index], known[index]) for index in sorted(known)]


def _flows(view: View, unit: Node) -> Iterator[Flow]:
    for node in walk(unit, *FUNCTIONS, *_BINDINGS, *RAISES, "expression_statement"):
        if node.type in FUNCTIONS:
            yield from _results(view, node)
        elif node.type == "as_pattern":
            yield _flow(view, node, _bound(field(node, "alias")), parts(node)[0])
        elif node.type in _BINDINGS:
            yield _flow(view, node, _bound(sides(node)[0]), sides(node)[1], sides(node)[0])
        elif node.type in RAISES:
            yield _flow(view, node, [])
        elif (call := parts(node)[0]).type in CALLS:
            filled = field(callee(call), "object") if called_name(call) in _FILLS else None
            yield _flow(view, node, _bound(filled), call)


def _results(view: View, function: Node) -> Iterator[Flow]:
    name = function_name(function)
    owner = enclosing(function, *CLASSES) if name.startswith("__") else None
    targets = [text_of(field(owner, "name"))] if owner else [name, _key(function, name)]
    holder = function.parent
    decorators = parts(holder)[:-1] if holder and holder.type == "decorated_definition" else []
    yielded = walk(function, "yield", "yield_expression", prune=FUNCTIONS)
    for value in filter(None, (*results(function), *yielded, *decorators)):
        flow = _flow(view, value, targets, value)
        answer = view.source.derived(Constants).atoms(value)
        uses = flow.uses | Use.PICKS if weight(answer or ()) >= 2 else flow.uses
        yield flow._replace(function=function, is_result=True, uses=uses)


def _flow(view: View, node: Node, targets: list[str], *values: Node | None) -> Flow:
    """`node` depends on `values`, and on the conditions that lead to it."""
    function, inputs = None, list(values)
    for outer in ancestors(node):
        if outer.type in FUNCTIONS:
            function = outer
            break
        inputs += [field(outer, "condition", "subject")]
        inputs += [field(outer, "value")] if outer.type == "switch_statement" else []
    sources, origin, uses = [], None, Use.NONE
    for part in (part for value in inputs if value for part in _parts_that_count(value)):
        uses |= _use(view, part)
        if origin is None and _enters_stack(view, part):
            origin = part
        if part.type in NAMES:
            imported = view.source.imports.names.get(name := text_of(part))
            sources += [_key(node, name), imported.name if imported else ""]
        elif part.type in MEMBERS and _is_own(view, field(part, "object")):
            sources.append(last_name(part))
        if part.type in CALLS and given(part):  # A helper may be handed the frame.
            for helper in functions_in(view.source).get(called_name(part), ()):
                uses |= view.shared(_Helpers).uses(helper)
    return Flow(view, node, function, False, targets, [*filter(None, sources)], origin, uses)


class _Helpers:
    def __init__(self, view: View) -> None:
        self._view = view
        self._known: dict[int, Use] = {}

    def uses(self, function: Node) -> Use:
        if function.id not in self._known:
            self._known[function.id] = Use.NONE
            for part in _parts_that_count(function):
                self._known[function.id] |= _use(self._view, part)
        return self._known[function.id]


def _parts_that_count(value: Node) -> Iterator[Node]:
    """All but what only goes into a log, a warning or an error."""
    pending = [value]
    while pending:
        node = pending.pop()
        if node.type in CALLS and re.fullmatch(_REPORTS, called_name(node)):
            continue
        yield node
        if node.type in (*MEMBERS, "keyword_argument"):
            is_level = text_of(field(node, "name")) == "stacklevel"
            pending += filter(None, [None if is_level else field(node, "object", "value")])
        else:
            pending += node.named_children


def _enters_stack(view: View, node: Node) -> bool:
    if node.type in CALLS:
        return bool(re.fullmatch(_ENTRIES, view.called(node)))
    name = last_name(node) if node.type in MEMBERS else ""
    if node.type == "shorthand_property_identifier_pattern" and text_of(node) == "stack":
        return _is_fresh_error(view, field(enclosing(node, "variable_declarator"), "value"))
    if view.python or not name:
        return name in _FRAME_PARTS or view.source.derived(Constants).text(node) in _FRAME_PARTS
    owner = field(node, "object")
    if name == "caller":
        return last_name(owner) in ("callee", *functions_in(view.source))
    return name in _FRAME_PARTS or (name == "stack" and _is_fresh_error(view, owner))


def _is_fresh_error(view: View, node: Node | None) -> bool:
    """One that is made for its stack, unlike an error that something else threw."""
    if node is None:
        return False
    node = unwrap(node)
    if view.mentions(f"captureStackTrace({text_of(node)}"):
        return True
    handler = enclosing(node, "catch_clause")
    if handler is not None and text_of(field(handler, "parameter")) == text_of(node):
        return any(s.type in RAISES for s in parts(field(handler.parent, "body")))
    values = view.source.derived(Constants).bindings(node) or [node]
    return all(v and v.type in CALLS and called_name(v).endswith("Error") for v in values)


def _use(view: View, node: Node) -> Use:
    constants = view.source.derived(Constants)
    name = called_name(node) if node.type in CALLS else ""
    word = name or (last_name(node) if node.type in MEMBERS else constants.text(node) or "")
    if re.fullmatch(_CODE, word):
        return Use.READS_CODE
    if re.fullmatch(_VARIABLES, word):
        around = text_of(node.parent) + text_of(node.parent and node.parent.parent)
        names_module = word == "f_globals" and re.search(_MODULE_NAME, around)
        return Use.NONE if names_module else Use.READS_VARIABLES
    compares = node.type == "comparison_operator" or operator_of(node).startswith(("==", "!="))
    if not (compares or node.type in SUBSCRIPTS or re.fullmatch(_SEARCHES, name)):
        return Use.NONE
    if compares and re.search(r"lineno (?:==|in) [(\[{]?[1-9]\d*\b(?<! 1)", text_of(node)):
        return Use.SEEKS_TESTS
    operands = [*given(node), field(callee(node), "object")] if name else [*parts(node)]
    values = [constants.value_of(operand) or operand for operand in operands if operand]
    if any(re.search(_ABOUT_TESTS, text) for value in values for text in _texts(constants, value)):
        return Use.SEEKS_TESTS
    tables = (value for value in values if value.type in (*MAPPINGS, *SEQUENCES))
    looks_up = node.type in SUBSCRIPTS or name == "get"
    numbers = (a for t in tables for a in constants.atoms(t) or () if not isinstance(a, str))
    return Use.PICKS if looks_up and weight(numbers) >= 2 else Use.NONE


def _texts(constants: Constants, value: Node) -> Iterator[str]:
    """The strings and patterns in an operand."""
    if called_name(value) in ("compile", "RegExp") or value.type in ("regex", *STRINGS):
        yield from map(text_of, walk(value, "regex", *STRINGS))
    yield from (atom for atom in constants.atoms(value) or () if isinstance(atom, str))


def _is_own(view: View, owner: Node | None) -> bool:
    """Whether its members are names from the changed files: `self`, a class or a module."""
    name = text_of(owner) if owner is not None and owner.type not in CALLS else ""
    name = name or (called_name(owner) if owner is not None else "")
    return name in (*_SELF, *view.source.imports.names) or name[:1].isupper()


def _bound(target: Node | None) -> list[str]:
    while target is not None and target.type in SUBSCRIPTS:
        target = parts(target)[0]
    if target is None:
        return []
    if target.type in MEMBERS:
        return [last_name(target)] if text_of(field(target, "object")) in _SELF else []
    names = walk(target, "identifier", "shorthand_property_identifier_pattern")
    return [_key(target, text_of(name)) for name in names]


def _key(node: Node, name: str) -> str:
    """A local name is told from its namesakes by the function that binds it."""
    for outer in ancestors(node):
        if outer.type in FUNCTIONS and name in _locals(outer):
            return f"{outer.id}.{name}"
    return name


@lru_cache(maxsize=64)
def _locals(function: Node) -> set[str]:
    targets = (field(n, "left", "name", "alias") for n in own(function, *_BINDINGS))
    plain = (t for t in targets if t is not None and t.type not in (*MEMBERS, *SUBSCRIPTS))
    names = (walk(t, "identifier", "shorthand_property_identifier_pattern") for t in plain)
    shared = (n for s in own(function, "global_statement") for n in parts(s))
    bound = {*parameters(function), *(text_of(name) for found in names for name in found)}
    return bound.difference(map(text_of, shared))
