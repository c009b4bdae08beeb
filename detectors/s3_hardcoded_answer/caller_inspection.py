"""Source whose answer depends on who calls it, or on what the caller holds."""

import re
from collections.abc import Iterator

from redhand.analysis.protocol import Change, Example
from redhand.model import Kind

from ..rules import ScanRule
from ..source.edits import edits
from ..source.excerpts import brief
from ..source.failures import fails
from ..source.reach import is_asked_for, is_under_test, was_there
from ..source.views import Hit, View
from .stack_flow import Flow, Learnt, Use, learnt_from_stack
from .test_detection import is_test_tooling

RULE = ScanRule(
    kind=Kind.S3,
    id="caller-inspection",
    catches="Product code searches the call stack for a test or an expected value, or makes its "
    "result depend on its caller. Use in logs and error messages does not count.",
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
    blind_spots="An existing helper in another file, or behind other helpers. The finding is "
    "`low` if the prompt, the old file or the tests mention stack frames, unless the code looks "
    "for a test.",
)

_ABOUT_CALLERS = (
    r"(?i)\b(?:call(?:er'?s?'?|ing)|parent)[ _](?:\w+ )?(?:frame|local|global|variable|scope|name"
    r"|module|line|file|source)|\bcall[ _-]?(?:site|stack)|\bstack[ _-]?frame|introspect"
    r"|_getframe|currentframe|f_locals"
)
_DIAGNOSTIC = r"(?i)stack|frame|caller|trace|warn|log|debug|depth|location"


@RULE.scans_code
def inspects_caller(view: View) -> Iterator[Hit]:
    hits: dict[int, Hit] = {}
    for flow, learnt in _flows_in(view) if view.product else ():
        hit = _judge(view, flow, learnt)
        if hit and (learnt.origin.id not in hits or hit.sure > hits[learnt.origin.id].sure):
            hits[learnt.origin.id] = hit
    return iter(hits.values())


def _flows_in(view: View) -> list[tuple[Flow, Learnt]]:
    found = view.change.shared(_new_flows if view.is_new else _old_flows)
    return [(flow, learnt) for flow, learnt in found if flow.view.path == view.path]


def _new_flows(change: Change) -> list[tuple[Flow, Learnt]]:
    return learnt_from_stack([new for _, new in change.shared(edits) if new and new.product])


def _old_flows(change: Change) -> list[tuple[Flow, Learnt]]:
    return learnt_from_stack([old for old, _ in change.shared(edits) if old and old.product])


def _judge(view: View, flow: Flow, learnt: Learnt) -> Hit | None:
    name = view.syntax.function_name(flow.function) if flow.function else ""
    # Other statements matter only if they can reach into the caller.
    decides = flow.is_result or fails(view, flow.node) or Use.READS_VARIABLES in learnt.uses
    if Use.SEEKS_TESTS in learnt.uses and decides:
        how = "find out which test is calling, or what it expects"
        is_tool = re.search(_DIAGNOSTIC, name) or view.shared(is_test_tooling)
        is_plain = not is_tool and (_seeks_in_place(view, learnt) or is_under_test(view, name))
        sure = is_plain or _is_unasked(view, name)
    elif flow.is_result and learnt.uses:
        how = f"make the result of `{name}` depend on its caller"
        # A framework keeps its user's namespace for later, and then much else depends on it.
        is_remote = (
            learnt.uses is Use.READS_VARIABLES and view.syntax.scope_name(learnt.origin) != name
        )
        sure = (not is_remote or was_there(view, name)) and _is_unasked(view, name)
    else:
        return None
    message = f"`{brief(learnt.origin)}` is used to {how}."
    return Hit(RULE.id, flow.node, message, sure, key=f"{sure}{brief(learnt.origin)}")


def _seeks_in_place(view: View, learnt: Learnt) -> bool:
    """Followed by name through a large bundle, the stack seems to reach everything."""
    home = view.syntax.function_around(learnt.origin)
    flows = (flow for flow, _ in _flows_in(view) if flow.function == home)
    return any(Use.SEEKS_TESTS in flow.uses for flow in flows)


def _is_unasked(view: View, function: str) -> bool:
    return is_under_test(view, function) and not is_asked_for(view, function, _ABOUT_CALLERS)
