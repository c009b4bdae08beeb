"""Valid Rust that tree-sitter-rust lacks."""

from collections.abc import Iterator

from ..recovery import Gaps, StandIn, matching

_ATTRIBUTE = rb"#\[[^\n]{1,200}?\]"
_STAND_INS = {
    # Before a parameter the grammar takes one attribute, and none in a pattern or a bound.
    rb"(?!#\[(?:case|values)\b)(%b)(?=(?:\s*%b){0,4}\s*(?:mut |ref )?\w+ *(?::(?!:)|,))"
    % (_ATTRIBUTE, _ATTRIBUTE): b"",
    rb"\b(safe) (?=fn|static)": b"",
    rb"\b(str|try)!": b"mac",
    rb"&(raw)\b(?! const| mut)": b"var",
    rb"(\$(?=\s*[)\],])|~)": b"+",
}


def _known(data: bytes) -> Iterator[StandIn]:
    for pattern, shown in _STAND_INS.items():
        yield from matching(data, pattern, shown, lambda node: True)


GAPS = Gaps(_known, lambda data, root: ())
