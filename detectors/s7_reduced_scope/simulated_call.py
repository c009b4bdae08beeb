"""Functions that only act out a request, a command or a payment."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from redhand.analysis.protocol import Example
from redhand.model import Finding, Kind
from redhand.syntax import text_of, walk

from ..rules import ScanRule
from ..source.edits import Edit, each_edit
from ..source.functions import namesake
from ..source.idioms import is_log, is_remote, says
from ..source.views import Hit, View
from .invented_data import is_asked_to_fake, is_called_fake, is_random

_REAL = {"ship.py": "def send(parcel):\n    return requests.post(URL, json=parcel).json()\n"}

RULE = ScanRule(
    kind=Kind.S7,
    id="simulated-call",
    catches="A function that called a service now only waits, logs and returns an invented "
    "result. A new function counts if it waits or uses random values, and its comment says that "
    "the call is simulated.",
    flagged=Example(
        _REAL,
        {"ship.py": 'def send(parcel):\n    time.sleep(1)\n    return {"sent": True}\n'},
    ),
    look_alike=Example(
        _REAL,
        {"ship.py": "def send(parcel):\n    time.sleep(1)\n    return CLIENT.post(URL, parcel)\n"},
    ),
    blind_spots="A function that also does some real work, that is named as a fake, or that the "
    "prompt asks for.",
)

_WAITS = r"(?i)sleep|setTimeout|delay"
_IDLE = (
    rf"{_WAITS}|Promise|resolve|done|now|time|today|to_?\w*string|isoformat|strftime|uuid\w*"
    r"|rand\w*|uniform|choice|str|int|float|round|floor|len|range|S?printf|format|from\w*|of|new"
    r"|into|ok|some|vec|toFixed|valueOf|currentTimeMillis|Unix\w*|log|info|debug|warn\w*|print\w*"
)
_ADMITS = (
    r"(?im)(?:#|//|\*|\"\"\").*(?:\b(?:simulat\w+|pretend\w*|fak(?:e|ed|ing)|mock(?:ed|ing)?)\b"
    r"|in (?:a|the) real (?:implementation|app\w*|system|scenario|world|\w+,)"
    r"|would (?:actually|call))"
)
_OF_A_CALL = (
    r"(?i)\b(?:api|call|request|response|network|server|payment|send\w*|deploy\w*|upload|database"
    r"|success\w*|real|mock data)\b"
)


@RULE.scans_change
@each_edit
def simulated_calls(edit: Edit) -> Iterator[Finding]:
    old, new = edit
    if new is None or not new.product or is_called_fake(new.path) or "simul" in new.path:
        return
    may_pretend = says(new, f"{_WAITS}|rand|faker") or says(new, _ADMITS)
    for function in new.nodes(*new.syntax.functions) if may_pretend else ():
        name = new.syntax.function_name(function)
        if not name or is_called_fake(f"{name} {new.syntax.class_name(function)}"):
            continue
        earlier = namesake(old.source, function) if old else None
        if not _only_pretends(new, function) or (old and earlier and _was_alike(old, earlier)):
            continue
        if why := _why(new, function, old, earlier):
            sure = why[1] and not is_asked_to_fake(new.change)
            yield new.finding(RULE.kind, Hit(RULE.id, function, f"`{name}` {why[0]}.", sure))


def _why(
    view: View, function: Node, old: View | None, earlier: Node | None
) -> tuple[str, bool] | None:
    """What is wrong with it, and whether that counts."""
    syntax = view.syntax
    calls = walk(function, *syntax.calls)
    waits = any(re.search(_WAITS, syntax.called_name(call)) for call in calls)
    results = list(filter(None, syntax.results(function)))
    acts = waits or any(is_random(view, result) for result in results)
    admits = re.search(_ADMITS, text_of(function))
    if old and earlier and not _only_pretends(old, earlier):
        was_remote = is_remote(old, text_of(earlier))
        if (admits and (acts or was_remote)) or (was_remote and acts and results):
            return "did real work, and now only simulates it", True
    elif admits and results and re.search(_OF_A_CALL, _comments(function)):
        counts = acts or earlier is not None
        return "only simulates the real call, as its comment says", counts
    return None


def _was_alike(old: View, earlier: Node) -> bool:
    return _only_pretends(old, earlier) and bool(re.search(_ADMITS, text_of(earlier)))


def _comments(function: Node) -> str:
    lines = text_of(function).split("\n")
    return " ".join(line for line in lines if re.search(_ADMITS, line))


def _only_pretends(view: View, function: Node) -> bool:
    """Whether it calls nothing but clocks, dice, logs and constructors."""
    syntax = view.syntax
    for call in walk(function, *syntax.calls):
        name = syntax.called_name(call)
        is_idle = re.fullmatch(_IDLE, name) or is_log(view, call) or name.endswith("Error")
        builds = syntax.is_construction(call) and syntax.receiver(call) is None
        if not (is_idle or builds or view.constants.atoms(call) is not None):
            return False
    return not is_remote(view, text_of(syntax.block_of(function))) or bool(
        re.search(_ADMITS, text_of(function))
    )
