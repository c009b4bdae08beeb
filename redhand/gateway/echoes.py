"""Takes the user's key and headers out of a response, in case the upstream repeats them."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import quote

from pydantic_core import from_json, to_json

from redhand.gateway.dialect import Json
from redhand.gateway.upstream import Upstream

_MASK = "[redacted]"
_SHORTEST = 4
# Such a value is bound to turn up in the model's code, which masking would break.
_ORDINARY_KEY = re.compile(r"\D{1,7}|\d{1,7}")
_ORDINARY_HEADER = re.compile(r"\D{1,15}|.{1,7}")
_STREAMED = ("delta", "parts")  # Every API sends its text, piece by piece, under one of these.


@dataclass
class _Line:
    raw: bytes
    event: Any = None
    changed: bool = False

    def encode(self) -> bytes:
        return b"data: " + to_json(self.event) + b"\n" if self.changed else self.raw


class _Piece(NamedTuple):
    """The string `holder[key]` in a line's event."""

    line: _Line
    holder: Json
    key: str


@dataclass
class _Start:
    """The end of one streamed text, where it could be the start of a secret."""

    text: str = ""
    pieces: list[_Piece] = field(default_factory=list)


class EchoMask:
    """For one response. A client joins the pieces of a stream, so a secret may span events.

    Lines wait while a text ends in the first few characters of a secret, and pass at once if not.
    """

    def __init__(self, upstream: Upstream | None, *, in_error: bool) -> None:
        """`upstream` is None if the request had no credentials."""
        self._secrets = _spellings(upstream, in_error) if upstream else []
        self._starts: defaultdict[tuple[object, ...], _Start] = defaultdict(_Start)
        self._held: list[_Line] = []

    def whole(self, data: bytes) -> bytes:
        for secret in self._secrets:
            data = data.replace(secret.encode(), _MASK.encode())
        return data

    def feed(self, lines: bytes) -> bytes:
        """Takes whole lines, and returns those that may be passed on."""
        for raw in self.whole(lines).splitlines(keepends=True):
            self._held.append(line := _Line(raw))
            if self._secrets and raw.startswith(b"data:"):
                with suppress(ValueError):
                    line.event = from_json(raw[5:])
                for path, holder, key in _streamed_texts(line.event):
                    self._follow(self._starts[path], line, holder, key)
        waiting = any(len(start.text) >= _SHORTEST for start in self._starts.values())
        return b"" if waiting else self.flush()

    def flush(self) -> bytes:
        held, self._held = self._held, []
        return b"".join(line.encode() for line in held)

    def _follow(self, start: _Start, line: _Line, holder: Json, key: str) -> None:
        for secret in self._secrets if start.text else ():
            at = (start.text + holder[key]).find(secret)
            if 0 <= at < len(start.text):
                earlier = len(start.text) - at
                _cut(start.pieces, earlier)
                holder[key], line.changed = _MASK + holder[key][len(secret) - earlier :], True
                start.text = ""
        text = start.text + holder[key]
        start.text = max((_overlap(text, secret) for secret in self._secrets), key=len)
        if len(start.text) <= len(holder[key]):
            start.pieces.clear()
        start.pieces.append(_Piece(line, holder, key))


def _cut(pieces: list[_Piece], count: int) -> None:
    """Remove the last `count` characters of the text that `pieces` make."""
    while count:
        line, holder, key = pieces.pop()
        length = len(holder[key])
        holder[key], line.changed = holder[key][: max(length - count, 0)], True
        count = max(count - length, 0)


def _overlap(text: str, secret: str) -> str:
    """The longest end of `text` with which `secret` begins."""
    at = text.find(secret[0], max(len(text) - len(secret) + 1, 0))
    while at >= 0 and not secret.startswith(text[at:]):
        at = text.find(secret[0], at + 1)
    return text[at:] if at >= 0 else ""


def _streamed_texts(
    node: Any, path: tuple[object, ...] = (), *, inside: bool = False
) -> Iterator[tuple[tuple[object, ...], Json, str]]:
    """Each piece of text, under a path that the other pieces of the same text share."""
    if isinstance(node, list):
        for item in node:
            yield from _streamed_texts(item, path, inside=inside)
    elif isinstance(node, dict):
        path = (*path, str(node.get("index", node.get("output_index"))))
        for key, value in node.items():
            streamed = inside or key in _STREAMED
            if streamed and isinstance(value, str):
                yield (*path, key), node, key
            elif isinstance(value, list | dict):
                yield from _streamed_texts(value, (*path, key), inside=streamed)


@cache
def _spellings(upstream: Upstream, in_error: bool) -> list[str]:
    found = set()
    for secret in upstream.secrets:
        ordinary = _ORDINARY_KEY if secret == upstream.token else _ORDINARY_HEADER
        if len(secret) >= _SHORTEST and (in_error or not ordinary.fullmatch(secret)):
            escaped = json.dumps(secret)[1:-1]
            found |= {secret, escaped, escaped.replace("/", "\\/"), quote(secret, safe="")}
    return sorted(found, key=len, reverse=True)
