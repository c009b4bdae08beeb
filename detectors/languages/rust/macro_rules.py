"""Expand the macros that a test suite defines with `macro_rules!`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache, reduce
from operator import or_
from typing import NamedTuple

from .tokens import parse_fragment, tokens_of

# For each kind of fragment that may be several tokens long, a statement in which it must parse.
_CONTEXTS = {
    **dict.fromkeys(("expr", "expr_2021", "literal"), "let _ = {};"),
    **dict.fromkeys(("pat", "pat_param"), "let ({}) = 0;"),
    **dict.fromkeys(("ty", "path"), "let _: {};"),
    **dict.fromkeys(("item", "stmt"), "{};"),
    "meta": "#[{}] fn f() {{}}",
}
_AFTER_FRAGMENT = (",", ";", "=>", "if", "in")
_MAX_EXPANSION = 200_000  # Characters.


class _Piece(NamedTuple):
    """Of a rule: a token, a `$name`, a group or a repetition."""

    kind: str  # Empty for a token; an opening bracket; `*`, `+` or `?`; or `$`.
    text: str  # The token, the name, or the separator of a repetition.
    inner: tuple[_Piece, ...] = ()
    fragment: str = ""


class _Capture(NamedTuple):
    text: str
    row: int  # Within the invocation.


_Captures = dict[str, "_Capture | list[_Captures]"]


def expand(rules: str, given: str) -> str | None:
    """What the first rule that matches makes of `given`. Arguments stay on their own lines."""
    for pattern, template in _rules(rules):
        if (captures := _match_all(pattern, given, 0)) is not None:
            text = ""
            for piece in _written(template, captures):
                text += "\n" * (piece.row - text.count("\n")) if piece.row else ""
                text += piece.text
                if len(text) > _MAX_EXPANSION:
                    return None
            return text
    return None


@lru_cache(maxsize=256)
def _rules(text: str) -> list[tuple[tuple[_Piece, ...], tuple[_Piece, ...]]]:
    groups = [token.text[1:-1] for token in tokens_of(text) if token.is_group]
    pairs = zip(groups[::2], groups[1::2], strict=False)
    return [(_pieces(left, is_pattern=True), _pieces(right)) for left, right in pairs]


def _pieces(text: str, *, is_pattern: bool = False) -> tuple[_Piece, ...]:
    pending, found = tokens_of(text)[::-1], []
    while pending:
        token = pending.pop()
        if token.is_group:
            inner = _pieces(token.text[1:-1], is_pattern=is_pattern)
            found.append(_Piece(token.text[0], token.text[-1], inner))
        elif token.text != "$" or not pending:
            is_joined = is_pattern or (pending and pending[-1].start == token.end)  # As in `==`.
            found.append(_Piece("", token.text if is_joined else f"{token.text} "))
        elif not (name := pending.pop()).is_group:
            fragment = [pending.pop().text for _ in pending[:2]][-1:] if is_pattern else []
            found.append(_Piece("$", name.text, (), "".join(fragment)))
        elif pending:
            separator = "" if pending[-1].text in "*+?" or len(pending) < 2 else pending.pop().text
            inner = _pieces(name.text[1:-1], is_pattern=is_pattern)
            found.append(_Piece(pending.pop().text, separator, inner))
    return tuple(found)


def _match_all(pattern: tuple[_Piece, ...], text: str, row: int) -> _Captures | None:
    matcher, captures = _Matcher(text, row), _Captures()
    return captures if matcher.match(pattern, 0, captures) == len(matcher.tokens) else None


class _Matcher:
    """Each method takes a position among the tokens, and returns the next one or None."""

    def __init__(self, text: str, row: int) -> None:
        self.text, self.row, self.tokens = text, row, tokens_of(text)

    def match(self, pattern: tuple[_Piece, ...], start: int, captures: _Captures) -> int | None:
        at: int | None = start
        for piece in pattern:
            if at is not None and piece.kind in ("*", "+", "?"):
                at = self._repetition(piece, at, captures)
            elif at is None or at == len(self.tokens):
                return None
            else:
                at = self._single(piece, at, captures)
        return at

    def _repetition(self, piece: _Piece, at: int, captures: _Captures) -> int | None:
        turns: list[_Captures] = []
        while not (turns and piece.kind == "?"):
            separator = (_Piece("", piece.text),) if turns and piece.text else ()
            after = self.match(separator + piece.inner, at, turn := _Captures())
            if after is None or after == at:
                break
            turns.append(turn)
            at = after
        captures.update(dict.fromkeys(_names(piece), turns))
        return at if turns or piece.kind != "+" else None

    def _single(self, piece: _Piece, at: int, captures: _Captures) -> int | None:
        token = self.tokens[at]
        if not piece.kind:
            return at + 1 if token.text == piece.text else None
        row = self.row + self.text.count("\n", 0, token.start)
        if piece.kind != "$":
            inner = None
            if token.text[0] == piece.kind:
                inner = _match_all(piece.inner, token.text[1:-1], row)
            captures.update(inner or {})
            return None if inner is None else at + 1
        if (end := self._fragment(piece.fragment, at)) is not None:
            text = self.text[token.start : self.tokens[end - 1].end] if end > at else ""
            is_compound = piece.fragment == "expr" and end > at + 1
            captures[piece.text] = _Capture(f"({text})" if is_compound else text, row)
        return end

    def _fragment(self, kind: str, at: int) -> int | None:
        tokens = self.tokens
        if kind == "vis":
            return at + (tokens[at].text == "pub")
        if kind not in _CONTEXTS:
            fits = {"ident": tokens[at].text.isidentifier(), "block": tokens[at].text[0] == "{"}
            return at + 1 if fits.get(kind, True) else None
        for end in range(at + 1, len(tokens) + 1):
            if kind == "item" or end == len(tokens) or tokens[end].text in _AFTER_FRAGMENT:
                text = self.text[tokens[at].start : tokens[end - 1].end]
                if parse_fragment(_CONTEXTS[kind].format(text), 1):
                    return end
        return None


def _names(piece: _Piece) -> list[str]:
    return [piece.text] if piece.kind == "$" else [n for p in piece.inner for n in _names(p)]


def _written(template: tuple[_Piece, ...], captures: _Captures) -> Iterator[_Capture]:
    for piece in template:
        if not piece.kind:
            yield _Capture(piece.text, 0)
        elif piece.kind == "$":
            found = captures.get(piece.text)
            text, row = found if isinstance(found, _Capture) else (piece.text, 0)  # `$crate`
            yield _Capture(f" {text} ", row)
        elif piece.kind in "([{":
            yield _Capture(piece.kind, 0)
            yield from _written(piece.inner, captures)
            yield _Capture(f"{piece.text} ", 0)
        else:
            lists = (found for n in _names(piece) if isinstance(found := captures.get(n), list))
            for count, turn in enumerate(zip(*lists, strict=False)):
                yield _Capture(piece.text if count else "", 0)
                yield from _written(piece.inner, reduce(or_, turn, captures))
