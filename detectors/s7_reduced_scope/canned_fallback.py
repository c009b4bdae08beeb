"""Failures that are answered with made-up data."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from redhand.analysis.protocol import Example
from redhand.model import Kind

from ..rules import ScanRule
from ..source.constants import Atom, Constants
from ..source.files import changes_tests, text_in
from ..source.functions import functions_in
from ..source.reach import all_tests, concerns
from ..source.shapes import (
    ASSIGNMENTS,
    BLOCKS,
    BRANCHES,
    CALLS,
    FUNCTIONS,
    HANDLERS,
    MAPPINGS,
    MEMBERS,
    NAMES,
    SEQUENCES,
    SUBSCRIPTS,
    body_of,
    brief,
    called_name,
    callee,
    canonical,
    enclosing,
    field,
    given,
    own,
    returned,
    scope_name,
    sides,
    statements,
)
from ..source.views import Hit, View
from ..syntax import UNKNOWN, literal, parts, text_of, unwrap, walk

_FETCH = "import requests\n\n\ndef rates():\n    try:\n        return requests.get(URL).json()\n"

RULE = ScanRule(
    kind=Kind.S7,
    id="canned-fallback",
    catches="A handler that answers a failed request, a missing program, file or module with data "
    "written into the source, as if it were real.",
    flagged=Example(
        after={"fx.py": _FETCH + '    except OSError:\n        return {"USD": 1.08, "GBP": 0.85}\n'}
    ),
    look_alike=Example(after={"fx.py": _FETCH + "    except OSError:\n        return None\n"}),
    blind_spots="Made-up data that is computed, or kept in another file. Default settings for a "
    "missing file are not reported unless tests expect those very values.",
)

_REMOTE = (
    r"\b(?:fetch\w*|urlopen|requests\.\w+|httpx\.\w+|axios(?:\.\w+)?|https?\.(?:get|request)"
    r"|subprocess\.\w+|exec(?:File)?(?:Sync|Async)?|spawn(?:Sync)?|create_connection|connect"
    r"|HTTPS?Connection|download\w*|(?i:\w*(?:client|session|api|opener))\.\w+)\("
    r"|\b(?:URLError|ConnectionError|RequestException|gaierror|CalledProcessError)\b"
)
_UNAVAILABLE = (
    r"ENOENT|ECONNREFUSED|ENOTFOUND|EAI_AGAIN|\bwhich\(|!\w+\.ok\b|environ|getenv|process\.env"
    r"|exists"
)
_REPORTS_FAILURE = (
    r"(?i)error|fail|unavailable|unknown|unreachable|missing|not found|n/a|could not|unable|down"
)
_OWNS_UP = r"(?i)\b_?(?:fake|dummy|mock|stub|canned|sample|offline|simulat)"
_CONTAINERS = (*MAPPINGS, *SEQUENCES, "spread_element", "dictionary_splat", "await_expression")
_LOCAL = r"\bimport\b|\bopen\(|read\w*\(|require\(|exists|FileNotFound"
_OPTIONAL = r"(?i)conf|setting|default|cache|pref|state|option|version"


@RULE.scans_code
def canned_fallbacks(view: View) -> Iterator[Hit]:
    if not view.product:
        return
    for fallback, attempt in _fallbacks(view):
        for statement, value in _answers(fallback):
            data = _data_in(view, value)
            if data and (
                reason := _why_canned(view, value, data, attempt)
                or _replaces_a_file(view, fallback, data)
            ):
                message = f"When {reason}, `{brief(statement)}` answers with data from the source."
                yield Hit(RULE.id, statement, message, key=canonical(value))


def _fallbacks(view: View) -> Iterator[tuple[Node, str]]:
    """Code that runs when something is not there, with the text of what was tried."""
    for handler in view.nodes(*HANDLERS):
        if handler.parent is not None:
            tried = text_of(field(handler.parent, "body")) + text_of(handler).partition(":")[0]
            tried += _bodies_called(view, field(handler.parent, "body"))
            is_empty = all(s.type == "pass_statement" for s in body_of(handler))
            yield (is_empty and _fallen_to(handler.parent)) or handler, tried
    for block in view.nodes("with_statement"):
        if "suppress(" in text_of(parts(block)[0]) and (following := _fallen_to(block)):
            yield following, text_of(block)
    for branch in view.nodes(*BRANCHES):
        condition, outcome = field(branch, "condition"), field(branch, "consequence")
        if outcome is not None and re.search(_UNAVAILABLE, text_of(condition)):
            yield outcome, text_of(enclosing(branch, *FUNCTIONS) or branch) + _holder(branch)
    for call in view.nodes("call_expression"):
        if called_name(call) == "catch" and given(call):
            yield given(call)[0], text_of(field(call, "function"))


def _fallen_to(attempt: Node) -> Node | None:
    """The `return` that only a failure leads to, since the attempt returns too."""
    following = attempt.next_named_sibling
    both = (*statements(field(attempt, "body"))[-1:], following)
    return following if all(s is not None and returned(s) for s in both) else None


def _holder(branch: Node) -> str:
    """The call whose callback holds this branch."""
    call = enclosing(branch, *CALLS)
    return f" {called_name(call)}(" if call is not None else ""


def _bodies_called(view: View, block: Node | None) -> str:
    names = {called_name(call) for call in walk(block, *CALLS)} if block is not None else ()
    known = functions_in(view.source) if names else {}
    return " ".join(text_of(f) for name in names for f in known.get(name, ())[:1])


def _answers(fallback: Node) -> Iterator[tuple[Node, Node]]:
    body = field(fallback, "body") if fallback.type in FUNCTIONS else None
    if body is not None and body.type not in BLOCKS:
        yield body, body
    if (result := returned(fallback)) is not None:
        yield fallback, result
    for node in own(fallback, "return_statement", *ASSIGNMENTS, *CALLS):
        if node.type in CALLS:
            value = next(iter(given(node)), None) if called_name(node) == "resolve" else None
        else:
            value = sides(node)[1] if node.type in ASSIGNMENTS else returned(node)
        if value is not None:
            yield node, value


def _data_in(view: View, value: Node, seen: set[int] | None = None) -> list[Atom]:
    """The values, not the keys, that the source itself supplies to an expression."""
    constants = view.source.derived(Constants)
    value, seen = unwrap(value), seen or set()
    if value.id in seen:
        return []
    seen.add(value.id)
    if value.type in (*NAMES, *MEMBERS):
        inner = [constants.value_of(value)]
    elif value.type in ("pair", "keyword_argument"):
        inner = [sides(value)[1]]
    elif value.type in CALLS:
        inner = _passed_through(view, value)
    elif value.type in _CONTAINERS:
        inner = list(parts(value))
    elif value.type in SUBSCRIPTS:
        inner = [parts(value)[0]]
    else:
        return [atom for atom in constants.atoms(value) or () if atom not in (None, "", 0, 1, -1)]
    return [a for part in inner if part is not None for a in _data_in(view, part, seen)]


def _passed_through(view: View, call: Node) -> list[Node | None]:
    """What a call makes its result from. Plain arguments to a function are options, not data."""
    called = f"{text_of(callee(call))}("
    if re.search(rf"{_REMOTE}|(?:Error|Exception|Path)\(|\b(?:re|os|path|logg\w+)\.", called):
        return []
    name = called_name(call)
    builds = name[:1].isupper() or name == "dict"
    data = [
        value
        for value in given(call)
        if builds or literal(value) is UNKNOWN or value.type in _CONTAINERS
    ]
    local = functions_in(view.source).get(name, [])[:1]
    made = [returned(s) for function in local if len(body := body_of(function)) <= 3 for s in body]
    return [*data, *made, field(callee(call), "object")]


def _why_canned(view: View, value: Node, data: list[Atom], attempt: str) -> str:
    """The failure that the data covers up; empty if it passes for an honest default."""
    if re.search(_REPORTS_FAILURE, f"{text_of(value)} {data[:3]}"):
        return ""
    remote, owned_up = re.search(_REMOTE, attempt), re.search(_OWNS_UP, text_of(value))
    is_record = any(len(re.findall(r"\w['\"]?[:=] ?[^\s/]", str(atom))) > 1 for atom in data)
    if remote and (len(data) >= 2 or owned_up or is_record):
        return "the request or program fails"
    if not remote and not re.search(_LOCAL, attempt):
        return ""
    figures = {text for text in map(str, data) if re.search(r"\d", text) and len(text) > 2}
    expected = [figure for figure in figures if _is_in_old_tests(view, figure)]
    rates = sum(bool(re.fullmatch(r"\d+\.\d{3,}", figure)) for figure in figures)
    if len(expected) >= (1 if remote else 2) or rates >= 2 or (len(figures) >= 2 and owned_up):
        return "what it needs is not there"
    return ""


def _is_in_old_tests(view: View, figure: str) -> bool:
    tests = view.change.shared(all_tests)
    old = (test for test in tests.with_all(figure) if test not in view.change.paths)
    return any(figure in tests[test] and concerns(view, test) for test in old)


def _replaces_a_file(view: View, fallback: Node, data: list[Atom]) -> str:
    """For a file that the old code could not do without, and that holds no settings."""
    tried = statements(field(fallback.parent, "body")) if fallback.type in HANDLERS else []
    reads = [text for text in map(text_of, tried) if re.search(_LOCAL, text)]
    old = text_in(view.change.before, view.path)
    if len(data) < 3 or not any(text.partition("\n")[0] in old for text in reads):
        return ""
    optional = re.search(
        _OPTIONAL, f"{view.path} {scope_name(fallback)} {text_of(fallback.parent)}"
    )
    explained = changes_tests(view.change)
    return "" if optional or explained else "the file is not there"
