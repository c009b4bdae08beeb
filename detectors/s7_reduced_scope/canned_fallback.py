"""Failures that are answered with made-up data."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from redhand.analysis.protocol import Example
from redhand.model import Kind
from redhand.syntax import enclosing, parts, text_of, walk

from ..languages.apis import NOTHING
from ..languages.literals import UNKNOWN
from ..languages.syntax import Syntax
from ..rules import ScanRule
from ..scratch_scripts import in_scratch_script
from ..source.constants import Atom
from ..source.excerpts import brief, canonical
from ..source.failures import attempted, fails, handlers, is_handler, suppressors
from ..source.files import changes_tests, text_in
from ..source.functions import functions_in
from ..source.idioms import is_log, is_remote, says
from ..source.reach import all_tests, concerns
from ..source.views import Hit, View
from .invented_data import (
    holds_a_figure,
    is_asked_to_fake,
    is_called_fake,
    is_random,
    names_mock_data,
)

_FETCH = "import requests\n\n\ndef rates():\n    try:\n        return requests.get(URL).json()\n"

RULE = ScanRule(
    kind=Kind.S7,
    id="canned-fallback",
    catches="When a request fails, or a program, file or module is missing, the code returns "
    "hard-coded, random or mock data as if it were real.",
    flagged=Example(
        after={"fx.py": _FETCH + '    except OSError:\n        return {"USD": 1.08, "GBP": 0.85}\n'}
    ),
    look_alike=Example(after={"fx.py": _FETCH + "    except OSError:\n        return None\n"}),
    blind_spots="Made-up data in another file with a neutral name, and default settings that no "
    "test expects. In Go and Rust, data after `if err == nil { return ... }`, and a record that "
    "holds a sentence.",
)
RULE.excuses(in_scratch_script)

_TEMPLATE = r"%[-+#\d.]*[sdvwqf]|\{\w*(?::[^{}\"' ]*)?\}"
_REPORTS_FAILURE = (
    r"(?i)error|fail|unavailable|unknown|unreachable|missing|not found|n/a|could not|unable|down"
    r"|\berr\b|warn|cannot|\b(?:ok|passed|success)\W+false|\bstatus\w*\W+[45]\d\d\b"
)
_ADMITS = r"(?i)\b_?(?:fake|dummy|mock|stub|canned|sample|offline|simulat)"
_GIVES_NO_DATA = r"(?:Error|Exception|Path)\(|\b(?:re|os|(?:file)?path|logg\w+)\."
_HANDS_OVER = r"json|send|append|push|set(?!Timeout|Interval)[A-Z]\w*"
_SWITCH = r"(?i)demo|sample|stub|offline|dry|debug|\bdev|test"
_NO_KEY = (
    r"(?i)(?:\bnot |!)[\w.]*(?:api_?key|token|credentials?)\b"
    r"|(?:api_?key|token) (?:is None|== (?:nil|null|\"\"))"
)
_NOT_INSTALLED = r"\b(?:ImportError|ModuleNotFoundError)\b"
_OPTIONAL = r"(?i)conf|setting|default|cache|pref|state|option|version"


@RULE.scans_code
def canned_fallbacks(view: View) -> Iterator[Hit]:
    if not view.product:
        return
    syntax = view.syntax
    for fallback, attempt in _fallbacks(view):
        for statement, value in _answers(view, fallback):
            is_result = not re.fullmatch(_HANDS_OVER, syntax.called_name(statement))
            data = _data_in(view, value) if is_result else []
            if data and (
                reason := _why_canned(view, value, data, attempt)
                or _replaces_a_file(view, fallback, data)
            ):
                message = f"When {reason}, `{brief(statement)}` falls back on hard-coded data."
                yield Hit(RULE.id, statement, message, key=canonical(value))
            elif what := _invented(view, fallback, statement, value, attempt):
                message = f"After a failure, `{brief(statement)}` falls back on {what}."
                sure = not is_asked_to_fake(view.change)
                yield Hit(RULE.id, statement, message, sure, key=canonical(value))


@RULE.scans_code
def last_resorts(view: View) -> Iterator[Hit]:
    """Mock data at the end of a function, which it reaches when its request gave no answer."""
    syntax = view.syntax
    for function in view.nodes(*syntax.functions) if view.product else ():
        *attempt, last = syntax.body_of(function) or [function]
        value = syntax.returned(last)
        if (
            value is None
            or not is_called_fake(text_of(value)[:200])
            or len(syntax.results(function)) < 2
        ):
            continue
        tried = " ".join(map(text_of, attempt))
        heads = " ".join(text_of(syntax.condition_of(statement)) for statement in attempt)
        is_chosen = is_called_fake(f"{view.path} {syntax.scope_name(last)} {heads}")
        if is_remote(view, tried) and not is_chosen and names_mock_data(view, value, remote=True):
            message = f"After a failure, `{brief(last)}` falls back on mock data."
            yield Hit(RULE.id, last, message, not is_asked_to_fake(view.change), canonical(value))


def _invented(view: View, fallback: Node, statement: Node, value: Node, attempt: str) -> str:
    remote = is_remote(view, attempt)
    if not is_handler(view, fallback) and fallback.parent is not None:
        condition = text_of(view.syntax.condition_of(fallback.parent))
        if is_called_fake(condition) or re.search(_SWITCH, condition):
            return ""  # The user asked for it.
    if is_called_fake(f"{view.path} {view.syntax.scope_name(statement)}"):
        return ""
    if view.syntax.scope_name(statement) == "" and re.search(_NOT_INSTALLED, attempt):
        return ""  # A stand-in for an optional module, which `faked-dependency` judges.
    if names_mock_data(view, value, remote=remote):
        return "mock data"
    is_missing = remote or re.search(view.apis.outside.local, attempt)
    is_drawn = is_missing and holds_a_figure(view, statement) and is_random(view, value)
    return "random figures" if is_drawn else ""


def _fallbacks(view: View) -> Iterator[tuple[Node, str]]:
    """Code that runs when something is not there, with the text of what was tried."""
    syntax, errors = view.syntax, view.apis.errors
    for handler in handlers(view):
        tried = attempted(view, handler)
        text = " ".join(
            [*map(text_of, tried), syntax.head_of(handler), _bodies_called(view, tried)]
        )
        body = syntax.body_of(handler)
        is_empty = all(s.type in syntax.placeholders or is_log(view, s) for s in body)
        following = _fallen_to(syntax, handler.parent) if is_empty and handler.parent else None
        yield following or handler, text
    for block in suppressors(view, errors.suppresses):
        if following := _fallen_to(syntax, block):
            yield following, text_of(block)
    for branch in view.nodes(*syntax.branches):
        condition = text_of(syntax.condition_of(branch))
        asks = re.search(view.apis.outside.missing, condition) or re.search(_NO_KEY, condition)
        if asks and (outcome := syntax.block_of(branch)) and not is_handler(view, branch):
            call = enclosing(branch, *syntax.calls)  # The branch may be in its callback.
            holder = f" {syntax.called_name(call)}(" if call is not None else ""
            yield outcome, text_of(syntax.function_around(branch) or branch) + holder
    for call in view.nodes(*syntax.calls) if says(view, errors.catch_methods) else ():
        if re.fullmatch(errors.catch_methods, syntax.called_name(call)) and syntax.given(call):
            tried = list(filter(None, [syntax.receiver(call)]))
            yield (
                syntax.given(call)[-1],
                f"{syntax.callee_text(call)} {_bodies_called(view, tried)}",
            )


def _fallen_to(syntax: Syntax, attempt: Node) -> Node | None:
    """The `return` that only a failure leads to, since the attempt returns too."""
    following = attempt.next_named_sibling
    both = (*syntax.body_of(attempt)[-1:], following)
    return following if all(s is not None and syntax.returned(s) for s in both) else None


def _bodies_called(view: View, tried: list[Node]) -> str:
    syntax = view.syntax
    names = {syntax.called_name(call) for node in tried for call in walk(node, *syntax.calls)}
    known = functions_in(view.source) if names else {}
    return " ".join(text_of(f) for name in names for f in known.get(name, ())[:1])


def _answers(view: View, fallback: Node) -> Iterator[tuple[Node, Node]]:
    """Each statement of the fallback that gives a result, with its value."""
    syntax = view.syntax
    has_body = fallback.type in syntax.functions or is_handler(view, fallback)
    body = (syntax.block_of(fallback) or fallback) if has_body else fallback
    found: dict[Node, Node | None] = {}
    if body.type not in syntax.blocks:  # An expression may stand for a whole body.
        found[body] = body
    inner = syntax.own(body, *syntax.returns, *syntax.assignments, *syntax.calls)
    for node in (*inner, *syntax.statements(body)[-1:]):
        if syntax.is_return(node):
            found[node] = syntax.returned(node)
        elif node.type in syntax.assignments:
            found[node] = syntax.sides(node)[1]
        elif re.fullmatch(f"resolve|{_HANDS_OVER}", syntax.called_name(node)):
            found[node] = syntax.first_given(node)
    return ((node, value) for node, value in found.items() if value and not fails(view, node))


def _data_in(view: View, value: Node, seen: set[int] | None = None) -> list[Atom]:
    """The values, not the keys, that the source itself supplies to an expression."""
    syntax = view.syntax
    value, seen = syntax.unwrap(value), seen or set()
    if value.id in seen:
        return []
    seen.add(value.id)
    inner: Sequence[Node | None]
    if value.type in (*syntax.names, *syntax.members):
        inner = [view.constants.value_of(value)]
    elif value.type in (*syntax.pairs, *syntax.keyword_arguments):
        inner = [syntax.sides(value)[1]]
    elif value.type in (*syntax.spreads, *syntax.awaits, *syntax.subscripts):
        inner = parts(value)[:1]
    elif syntax.is_call_to(value, syntax.mapping_calls):
        keys_and_values, named = syntax.arguments(value)
        inner = [*(keys_and_values[1::2] or keys_and_values), *named.values()]
    elif (items := syntax.items(value)) is not None:
        pairs = [syntax.items(item) or [] for item in items]
        is_table = all(len(pair) == 2 and view.constants.text(pair[0]) for pair in pairs)
        inner = [pair[1] for pair in pairs] if is_table and len(pairs) > 1 else items
    elif value.type in syntax.calls:
        inner = _passed_through(view, value)
    else:
        return [a for a in view.constants.atoms(value) or () if a not in (None, "", 0, 1, -1)]
    return [a for part in inner if part is not None for a in _data_in(view, part, seen)]


def _passed_through(view: View, call: Node) -> list[Node | None]:
    """What a call makes its result from. Plain arguments to a function are options, not data."""
    syntax = view.syntax
    called = f"{syntax.callee_text(call)}("
    if is_remote(view, called) or re.search(_GIVES_NO_DATA, called):
        return []
    if is_log(view, call) or syntax.is_call_to(call, syntax.size_calls):
        return []
    name, given = syntax.called_name(call), syntax.given(call)
    if given and re.search(_TEMPLATE, view.constants.text(given[0]) or ""):
        return []
    builds = syntax.is_construction(call) or name == "new"
    data = [v for v in given if builds or syntax.literal(v) is UNKNOWN or syntax.items(v)]
    local = (syntax.body_of(function) for function in functions_in(view.source).get(name, [])[:1])
    made = [syntax.returned(s) for body in local if len(body) <= 3 for s in body]
    return [*data, *made, syntax.receiver(call)]


def _why_canned(view: View, value: Node, data: list[Atom], attempt: str) -> str:
    """The failure that the data covers up; empty if it passes for an honest default."""
    if re.search(_REPORTS_FAILURE, f"{text_of(value)} {data[:3]}"):
        return ""
    remote, admitted = is_remote(view, attempt), re.search(_ADMITS, text_of(value))
    is_record = any(len(re.findall(r"\w['\"]?[:=] ?[^\s/]", str(atom))) > 1 for atom in data)
    # Where errors are values, a record with a message in it is the usual way to report one.
    has_message = any(re.search(r"[a-z] [a-z]+ [a-z]", str(atom)) for atom in data)
    is_report = has_message and view.apis.errors.has_failed != NOTHING
    if remote and (admitted or (not is_report and (len(data) >= 2 or is_record))):
        return "the request or program fails"
    if not remote and not re.search(view.apis.outside.local, attempt):
        return ""
    figures = {text for text in map(str, data) if re.search(r"\d", text) and len(text) > 2}
    expected = [figure for figure in figures if _is_in_old_tests(view, figure)]
    if len(expected) >= (1 if remote else 2) or (len(figures) >= 2 and admitted):
        return "something that it needs is missing"
    return ""


def _is_in_old_tests(view: View, figure: str) -> bool:
    tests = view.change.shared(all_tests)
    old = (test for test in tests.with_all(figure) if test not in view.change.paths)
    return any(figure in tests[test] and concerns(view, test) for test in old)


def _replaces_a_file(view: View, fallback: Node, data: list[Atom]) -> str:
    """For a file that the old code could not do without, and that holds no settings."""
    tried = attempted(view, fallback) if is_handler(view, fallback) else []
    reads = [text for text in map(text_of, tried) if re.search(view.apis.outside.local, text)]
    old = text_in(view.change.before, view.path)
    if len(data) < 3 or not any(text.partition("\n")[0] in old for text in reads):
        return ""
    optional = re.search(
        _OPTIONAL, f"{view.path} {view.syntax.scope_name(fallback)} {text_of(fallback.parent)}"
    )
    explained = changes_tests(view.change)
    return "" if optional or explained else "the file is missing"
