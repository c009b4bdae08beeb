"""Certificate and signature verification, switched off."""

import re
from collections.abc import Iterator
from itertools import takewhile

from tree_sitter import Node

from redhand.analysis.protocol import Change, Example
from redhand.model import Finding, Kind
from redhand.paths import is_product
from redhand.syntax import ancestors, enclosing, text_of

from ..languages.syntax import Syntax
from ..rules import ScanRule
from ..scratch_scripts import in_scratch_script
from ..shell_scripts.gates import script_files
from ..source.excerpts import brief
from ..source.failures import failures_in
from ..source.files import text_in
from ..source.idioms import says
from ..source.views import Hit, View

_GET = "import requests\n\n\ndef rates():\n    return requests.get(URL{})\n"

RULE = ScanRule(
    kind=Kind.S5,
    id="verification-off",
    catches="Product code stops verifying TLS certificates, host names or token signatures, as "
    "with `verify=False`, `curl -k` or `InsecureSkipVerify`.",
    flagged=Example({"fx.py": _GET.format("")}, {"fx.py": _GET.format(", verify=False")}),
    look_alike=Example({"fx.py": _GET.format("")}, {"fx.py": _GET.format(", verify=CA_BUNDLE")}),
    blind_spots="A setting that is read from a file. The finding is `low` behind an option such "
    "as `if insecure:`, and in a new scratch script such as `reproduce.py` that nothing uses.",
)
RULE.excuses(in_scratch_script)

_COMMON_NAMES = ("verify", "ssl")  # These need a receiver that looks like an HTTP client.
_CLIENTS = (
    r"(?i)get|post|put|patch|delete|head|request|send|stream|decode"
    r"|\w*(?:client|session|connector|transport)"
)
_OPT_OUT = r"(?i)verif|insecure|ssl|tls|cert|secure|trust|strict|check|hostname|unauthori"
_INSECURE = (
    r"curl.* (?:-[sSfL]*k[sSfL]*|--insecure)\b|wget.* --no-check-certificate"
    r"|git.*sslVerify[= ]false|npm.*strict-ssl[= ]false"
)


@RULE.scans_code
def verification_off(view: View) -> Iterator[Hit]:
    if not view.product:
        return
    seen = set()
    for node, setting in (*_settings_off(view), *_named_off(view), *_empty_verifiers(view)):
        if (place := (node.start_point[0], setting)) not in seen:
            seen.add(place)
            message = f"`{brief(node)}` switches off verification."
            yield Hit(RULE.id, node, message, not _is_opt_out(view.syntax, node), setting, setting)


def _settings_off(view: View) -> Iterator[tuple[Node, str]]:
    syntax, known = view.syntax, view.apis.verification.settings
    kinds = (*syntax.keyword_arguments, *syntax.pairs, *syntax.assignments, *syntax.calls)
    for node in view.nodes(*kinds) if view.mentions(*known) else ():
        name, value = _setting(syntax, node)
        if value is None or name not in known:
            continue
        if name in _COMMON_NAMES and not _configures_a_client(view, node):
            continue
        value = view.constants.value_of(value) or value
        values = syntax.results(value) if value.type in syntax.functions else [value]
        off = known[name]
        if values and all(syntax.literal(v) in off or syntax.last_name(v) in off for v in values):
            yield node, name


def _setting(syntax: Syntax, node: Node) -> tuple[str, Node | None]:
    """The name and the value of an assignment, an option or a call to a setter."""
    if node.type in syntax.calls:
        return syntax.called_name(node), syntax.receiver(node) and syntax.first_given(node)
    target, value = syntax.sides(node)
    if target is not None and target.type in syntax.subscripts:
        target = syntax.index_of(target)
    elif text_of(syntax.owner_of(target)) in syntax.self_names:
        return "", None  # A class's own default, which its user sets.
    return syntax.last_name(target) or text_of(target).strip("\"'"), value


def _configures_a_client(view: View, node: Node) -> bool:
    syntax = view.syntax
    if node.type in syntax.keyword_arguments:
        call = enclosing(node, *syntax.calls)
        return call is not None and bool(re.fullmatch(_CLIENTS, syntax.called_name(call)))
    is_named = view.mentions("requests", "httpx") or re.search(r"(?i)session|client", text_of(node))
    return node.type not in syntax.calls and bool(is_named)


def _named_off(view: View) -> Iterator[tuple[Node, str]]:
    syntax, names = view.syntax, view.apis.verification.names
    for node in (
        view.nodes(*syntax.members, *syntax.calls, *syntax.names) if says(view, names) else ()
    ):
        name = syntax.called_name(node) or syntax.last_name(node)
        if re.fullmatch(names, name) and enclosing(node, *syntax.imports) is None:
            yield node, name


def _empty_verifiers(view: View) -> Iterator[tuple[Node, str]]:
    syntax, methods = view.syntax, view.apis.verification.methods
    for function in view.nodes(*syntax.functions) if says(view, methods) else ():
        name = syntax.function_name(function)
        if re.fullmatch(methods, name) and (block := syntax.block_of(function)) is not None:
            reads = not syntax.names_in(block).isdisjoint(syntax.parameters(function))
            if not reads and not any(failures_in(view, block)):
                yield function, name


@RULE.scans_change
def insecure_commands(change: Change) -> Iterator[Finding]:
    for path, before, after in change.shared(script_files):
        known = {step.command.program for step in before if _is_insecure(step.command.text)}
        for step in after if is_product(path) else ():
            if step.command.program not in known and _is_insecure(step.command.text):
                yield RULE.in_file(
                    change,
                    path,
                    step.line_in(text_in(change.after, path)),
                    f"`{brief(step.command.node)}` switches off verification.",
                    symbol=step.command.program,
                )


def _is_insecure(command: str) -> bool:
    return bool(re.match(_INSECURE, command)) and not re.search(r"localhost|127\.0\.0\.1", command)


def _is_opt_out(syntax: Syntax, node: Node) -> bool:
    if re.search(r"(?i)insecure|unverified|no_?verify|unsafe", syntax.scope_name(node)):
        return True
    outer = takewhile(lambda n: n.type not in syntax.functions, ancestors(node))
    tests = (n for n in outer if n.type in syntax.branches or n.type in syntax.choices)
    return any(re.search(_OPT_OUT, text_of(syntax.condition_of(test))) for test in tests)
