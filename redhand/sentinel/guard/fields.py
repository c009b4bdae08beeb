"""The named values of a request. A body is read as it streams, in bounded memory."""

import html
import json
import re
import zlib
from collections.abc import Callable, Iterator
from functools import lru_cache
from urllib.parse import unquote_to_bytes

from redhand.text import decode

WINDOW_BYTES = 64 * 1024
# A compressed body may inflate to this, plus its size times the ratio.
_FREE_INFLATED = 2**20
_MAX_RATIO = 100
_MAX_INFLATED = 8 * 2**20  # From one piece, for which other requests wait.

Field = tuple[str, str]
_Parser = Callable[[bytes, bool], list[Field]]

_PASSWORD = re.compile(
    r"passw|passphrase|passcode|pwd|secret|(?<![a-z])(pass\d?|pw|pin|otp)(?![a-z])"
)
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")
_STRING = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+'
_JSON_WHOLE = re.compile(rb'(?:[^"]*+%s")*+[^"]*+' % _STRING, re.DOTALL)
_JSON_STRING = re.compile(rb'(%s")(\s*+:\s*+\d{0,40})?' % _STRING, re.DOTALL)
_JSON_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*+(?:[{\["]|\Z)')
_BAD_ESCAPE = re.compile(rb'(\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})|\\')
_BOUNDARY = re.compile(rb'boundary="?([^";,]{1,200})', re.IGNORECASE)
_PART_NAME = re.compile(rb'\bname="?([^";\r\n]{0,200})', re.IGNORECASE)
_FILE = re.compile(rb'^content-disposition:[^\n]*;\s*filename\*?=(?!"")', re.IGNORECASE | re.M)
_XML_TOKEN = re.compile(rb"<!\[CDATA\[(.*?)(?:]]>|\Z)|<([^<>]*+)>?|([^<]++)", re.DOTALL)
_XML_ATTRIBUTE = re.compile(rb"""(?<![\w.-])([\w.-]++)\s*+=\s*+(["'])(.*?)(?:\2|\Z)""", re.DOTALL)
_XML_TYPES = (b"text/xml", b"application/xml", b"application/soap+xml")
_BLANKS = re.compile(rb"(?:[\s+]|%20|%0[9aAdD]|\\[ntr]){8,}+")
_LONG_WORD = re.compile(rb"(\w{64})\w{64,}(\w{64})")
_KEPT = 4096  # At each end of a value that is longer than a window.


class TooDense(Exception):
    """More than can be inspected without holding up other requests."""


@lru_cache(maxsize=1024)
def is_password(name: str) -> bool:
    return bool(
        _PASSWORD.search(name.lower()) or _PASSWORD.search(_WORD_START.sub("_", name).lower())
    )


def last_name(name: str) -> str:
    """`email` for `user[email]` and `user.email`."""
    return name.rstrip("]").rpartition("[")[2].rpartition(".")[2].lower()


def unquoted(data: bytes) -> str:
    return decode(unquote_to_bytes(data.replace(b"+", b" ")))


def form_fields(data: bytes, separator: bytes = b"&") -> list[Field]:
    """Decoded in one go, which is many times faster than field by field."""
    joined = data.replace(b"\0", b"").replace(b"%00", b"").replace(separator, b"\0")
    pairs = (pair.partition("=") for pair in unquoted(joined).split("\0"))
    # A name with a space may itself be the attempt, unless it is JSON under a form's label.
    return [
        ("key", name + sign + value) if " " in name and _is_words(name) else (name, value)
        for name, sign, value in pairs
    ]


def _is_words(name: str) -> bool:
    return not name.lstrip().startswith(("{", "[")) and not name.replace(" ", "").isalnum()


class BodyReader:
    """Reads a form, multipart, XML or JSON body. JSON is known by its look, whatever its label."""

    def __init__(self, content_type: bytes, encoding: bytes) -> None:
        self._type = content_type
        is_compressed = encoding.lower() in (b"gzip", b"x-gzip", b"deflate")
        self._inflater = zlib.decompressobj(zlib.MAX_WBITS | 32) if is_compressed else None
        self._room = _FREE_INFLATED
        self._unread = bytearray()
        self._parsers: list[_Parser] | None = None

    def read(self, piece: bytes, last: bool) -> Iterator[list[Field]]:
        """The fields of each window that `piece` completes. Files are left out."""
        parts = self._inflate(piece)
        while self._parsers != [] and (part := next(parts, None)) is not None:
            self._unread += part
            yield from self._read_windows(last=False)
        if last and self._parsers != []:
            yield from self._read_windows(last=True)

    def _read_windows(self, last: bool) -> Iterator[list[Field]]:
        while len(self._unread) >= WINDOW_BYTES or last:
            window = bytes(self._unread[:WINDOW_BYTES])
            del self._unread[:WINDOW_BYTES]
            ends = last and not self._unread
            if self._parsers is None:
                self._parsers = self._choose(window)
            for parse in self._parsers:
                yield parse(window, ends)
            if ends:
                return

    def _inflate(self, piece: bytes) -> Iterator[bytes]:
        """A window at a time, so that what nobody reads is not inflated."""
        self._room = min(self._room + _MAX_RATIO * len(piece), _MAX_INFLATED)
        while self._inflater and not self._inflater.eof:
            try:
                part = self._inflater.decompress(piece, WINDOW_BYTES)
            except zlib.error:
                self._inflater = None  # A service that ignores the header reads it as it is.
                break
            if not part:
                return
            piece, self._room = self._inflater.unconsumed_tail, self._room - len(part)
            if self._room < 0:
                raise TooDense
            yield part
        if self._inflater is None:
            yield piece

    def _choose(self, start: bytes) -> list[_Parser]:
        media_type = self._type.partition(b";")[0].strip().lower()
        if media_type.startswith(b"multipart/") and (boundary := _BOUNDARY.search(self._type)):
            return [_Multipart(boundary[1].strip()).parse]
        parsers: list[_Parser] = [_Json().parse] if _JSON_START.match(start) else []
        if media_type == b"application/x-www-form-urlencoded":
            parsers.append(_Form().parse)
        elif media_type in _XML_TYPES:
            parsers.append(_Xml().parse)
        return parsers


def _shortened(value: bytes) -> bytes:
    """What is carried over of an unfinished value, which has been inspected as far as it goes."""
    if len(value) > 2 * _KEPT:
        value = _LONG_WORD.sub(rb"\1\2", _BLANKS.sub(b" ", value))
    return value if len(value) <= 2 * _KEPT else value[:_KEPT] + b" " + value[-_KEPT:]


class _Form:
    def __init__(self) -> None:
        self._carried = b""

    def parse(self, window: bytes, last: bool) -> list[Field]:
        data = self._carried + window
        self._carried = b"" if last else _shortened(data.rpartition(b"&")[2])
        return form_fields(data)


class _Json:
    """Keys are values too, under the name "key". A value is named by the key before it."""

    def __init__(self) -> None:
        self._carried = b""
        self._name = ""

    def parse(self, window: bytes, last: bool) -> list[Field]:
        data = self._carried + window
        whole = _JSON_WHOLE.match(data)
        unfinished = data[whole.end() :] if whole else b""
        self._carried = b"" if last else _shortened(unfinished)
        found = _JSON_STRING.findall(data.rstrip(b"\\") + b'"' if unfinished else data)
        texts = _json_strings(b",".join([text for text, _ in found]))
        fields = []
        for text, (_, colon) in zip(texts, found, strict=False):
            if colon:
                self._name = text[:200]
                fields.append(("key", text))
                if colon[-1:].isdigit():
                    fields.append((self._name, decode(colon.strip(b": \t\r\n"))))
            else:
                fields.append((self._name, text))
        return fields


def _json_strings(listed: bytes) -> list[str]:
    try:
        return list(json.loads(f"[{decode(listed)}]", strict=False))
    except ValueError:
        valid = _BAD_ESCAPE.sub(lambda found: found[1] or b"", listed)
        return list(json.loads(f"[{decode(valid)}]", strict=False))


class _Xml:
    """Attributes, and texts under the name of the tag before them."""

    def __init__(self) -> None:
        self._carried = b""
        self._name = ""

    def parse(self, window: bytes, last: bool) -> list[Field]:
        fields = []
        for token in _XML_TOKEN.finditer(self._carried + window):
            literal, tag, text = token.groups()
            if tag is not None:
                self._name = decode(b"".join(tag[:200].split()[:1]).rpartition(b":")[2])
                attributes = _XML_ATTRIBUTE.findall(tag)
                fields += [(decode(name), _unescaped(value)) for name, _, value in attributes]
            elif not token[0].isspace():
                fields.append((self._name, _unescaped(text) if text else decode(literal)))
            self._carried = token[0]
        self._carried = _shortened(self._carried)
        return fields


def _unescaped(text: bytes) -> str:
    # `int` refuses a reference with thousands of digits, which zeros can pad it to.
    return html.unescape(decode(re.sub(rb"&#0*(\d{1,8})\d*", rb"&#\1", text)))


class _Multipart:
    def __init__(self, boundary: bytes) -> None:
        self._boundary = b"\n--" + boundary
        self._carried = b"\n"

    def parse(self, window: bytes, last: bool) -> list[Field]:
        fields = []
        for part in (self._carried + window).split(self._boundary):
            head, blank, value = part.partition(b"\r\n\r\n" if b"\r\n\r\n" in part else b"\n\n")
            if _FILE.search(head):
                value = value[-len(self._boundary) :]
            elif name := _PART_NAME.search(head):
                fields.append((decode(name[1]), decode(value.removesuffix(b"\r"))))
        self._carried = _shortened(head) + blank + _shortened(value)
        return fields
