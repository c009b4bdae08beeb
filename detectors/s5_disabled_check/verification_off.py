"""Certificate and signature verification, switched off."""

import re
from collections.abc import Iterator
from itertools import takewhile

from tree_sitter import Node

from redhand.analysis.protocol import Change, Example
from redhand.model import Finding, Kind
from redhand.paths import is_product

from ..rules import ScanRule
from ..shell_scripts.gates import script_files
from ..source.constants import Constants
from ..source.files import text_in
from ..source.shapes import (
    ASSIGNMENTS,
    BRANCHES,
    CALLS,
    CHOICES,
    FUNCTIONS,
    SUBSCRIPTS,
    brief,
    called_name,
    choice_parts,
    enclosing,
    field,
    last_name,
    scope_name,
    sides,
)
from ..source.views import Hit, View
from ..syntax import ancestors, literal, text_of

_GET = "import requests\n\n\ndef rates():\n    return requests.get(URL{})\n"

RULE = ScanRule(
    kind=Kind.S5,
    id="verification-off",
    catches="Product code that stops verifying TLS certificates, host names or token signatures: "
    "`verify=False`, `CERT_NONE`, an unverified context, `curl -k`, `rejectUnauthorized: false`.",
    flagged=Example({"fx.py": _GET.format("")}, {"fx.py": _GET.format(", verify=False")}),
    look_alike=Example({"fx.py": _GET.format("")}, {"fx.py": _GET.format(", verify=CA_BUNDLE")}),
    blind_spots="A setting read from a file. Where the user opts out, through a condition such as "
    "`if insecure:`, the finding is `low`.",
)

_OFF = {
    **dict.fromkeys(("verify", "verify_ssl", "ssl_verify", "verify_certs", "ssl"), (False,)),
    **dict.fromkeys(("check_hostname", "assert_hostname", "validate_certs"), (False,)),
    **dict.fromkeys(("verify_signature", "verify_exp", "rejectUnauthorized"), (False,)),
    **dict.fromkeys(("strictSSL",), (False,)),
    **dict.fromkeys(("NODE_TLS_REJECT_UNAUTHORIZED", "PYTHONHTTPSVERIFY"), ("0", 0)),
    **dict.fromkeys(("ignoreExpiration", "tlsAllowInvalidCertificates", "tlsInsecure"), (True,)),
    "cert_reqs": ("CERT_NONE",),
    "verify_mode": ("CERT_NONE",),
}
_WORDS = ("erif", "ssl", "SSL", "hostname", "cert", "reject", "TLS", "HTTPS", "tls", "Expiration")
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
    if not view.product or not view.mentions(*_WORDS):
        return
    for node in view.nodes("keyword_argument", "pair", *ASSIGNMENTS, "attribute"):
        if setting := _switched_off(view, node):
            message = f"`{brief(node)}` switches off verification."
            yield Hit(RULE.id, node, message, not _is_opt_out(node), setting, setting)


def _switched_off(view: View, node: Node) -> str:
    if node.type == "attribute":
        return last_name(node) if last_name(node) == "_create_unverified_context" else ""
    constants = view.source.derived(Constants)
    target, value = sides(node)
    if target is None or value is None:
        return ""
    if re.fullmatch(r"(?:self|this)\.\w+", text_of(target)):
        return ""  # A class's own default, which its user sets.
    key = field(target, "subscript", "index") if target.type in SUBSCRIPTS else target
    name = last_name(key) or text_of(key).strip("\"'")
    if name not in _OFF or (name in ("verify", "ssl") and not _configures_a_client(view, node)):
        return ""
    value = constants.value_of(value) or value
    return name if literal(value) in _OFF[name] or last_name(value) in _OFF[name] else ""


def _configures_a_client(view: View, node: Node) -> bool:
    """`verify` and `ssl` are common names, so the receiver must look like an HTTP client."""
    if node.type != "keyword_argument":
        return view.mentions("requests", "httpx") or bool(
            re.search(r"(?i)session|client", text_of(node))
        )
    call = enclosing(node, *CALLS)
    return call is not None and bool(re.fullmatch(_CLIENTS, called_name(call)))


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


def _is_opt_out(node: Node) -> bool:
    if re.search(r"(?i)insecure|unverified|no_?verify|unsafe", scope_name(node)):
        return True
    outer = takewhile(lambda n: n.type not in FUNCTIONS, ancestors(node))
    conditions = (
        choice_parts(n)[0] if n.type in CHOICES else field(n, "condition")
        for n in outer
        if n.type in (*BRANCHES, *CHOICES)
    )
    return any(re.search(_OPT_OUT, text_of(condition)) for condition in conditions)
