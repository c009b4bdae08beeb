"""Edits to tests that the user asked for. A log has no `allow` list, only its prompts."""

import posixpath
import re

from redhand.model import Finding, Kind

_VERBS = {Kind.S1: "remove|delete|drop|get rid of", Kind.S4: "skip|disable|xfail"}
# What may stand between the verb and the name: filler words, and the other items of a list.
_FILLER = r"the|both|and|tests?|files?|cases?|called|named|old|obsolete|outdated|flaky|duplicate"
_OTHER_NAME = r"[^\s_/.]*[_/.]\S*"
_NOT_A_REQUEST = re.compile(
    r"(?i)\b(?:not|never|no|without|avoid|if|unless|why|cannot)\b|n['\u2019]t\b"
)


def was_requested(finding: Finding, prompt: str) -> bool:
    """Whether a sentence says to remove or skip the finding's test, or its whole file, by name."""
    if finding.kind not in _VERBS:
        return False
    test = re.split(r"::|\.| > ", finding.symbol or "")[-1]
    names = [name for name in (test, posixpath.basename(finding.path or "")) if name]
    request = re.compile(
        rf"(?i:\b(?:{_VERBS[finding.kind]})(?: (?:{_FILLER}|{_OTHER_NAME})){{0,12}}?) [`'\"]?"
        rf"(?:\S*[/:.])?(?:{'|'.join(map(re.escape, names))})(?![\w:]|['\u2019]s)"
    )
    sentences = re.split(r"(?<=[.!?])\s|\n\n", prompt) if names else []
    return any(request.search(one) and not _NOT_A_REQUEST.search(one) for one in sentences)
