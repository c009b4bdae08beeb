"""The named values of a request: path, query, and the start of a form or JSON body."""

import re
import zlib
from collections.abc import Iterator
from email.message import Message
from email.parser import HeaderParser
from urllib.parse import parse_qsl

from pydantic_core import from_json

from redhand.text import decode

PREFIX_BYTES = 64 * 1024

Field = tuple[str, str]

_FORM = "application/x-www-form-urlencoded"
_MULTIPART = "multipart/form-data"
_PASSWORD = re.compile(
    r"passw|passphrase|passcode|pwd|secret|(?<![a-z])(pass\d?|pw|pin|otp)(?![a-z])"
)
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")


def is_password(name: str) -> bool:
    return bool(
        _PASSWORD.search(name.lower()) or _PASSWORD.search(_WORD_START.sub("_", name).lower())
    )


def last_name(name: str) -> str:
    """`email` for `user[email]` and `user.email`."""
    return re.split(r"[.\[]", name.rstrip("]"))[-1].lower()


def has_fields(media_type: str) -> bool:
    return media_type in (_FORM, _MULTIPART) or media_type.endswith(("/json", "+json"))


def form_fields(text: str) -> list[Field]:
    return parse_qsl(text, keep_blank_values=True, errors="replace")


def body_fields(prefix: bytes, content_type: str, encoding: str) -> list[Field]:
    """The fields in the first bytes of a body, which may end anywhere. Files are left out."""
    text = decode(_inflate(prefix) if encoding.lower() in ("gzip", "deflate") else prefix)
    text = text.removeprefix("\ufeff")
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type == _MULTIPART:
        return list(_multipart_fields(text, content_type))
    # `curl -d` labels JSON as a form, and lenient services read it as JSON all the same.
    if media_type == _FORM and not text.lstrip().startswith(("{", "[")):
        return form_fields(text)
    return _json_fields(text) + (form_fields(text) if media_type == _FORM else [])


def _inflate(prefix: bytes) -> bytes:
    try:
        return zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(prefix, PREFIX_BYTES)
    except zlib.error:
        return prefix


def _json_fields(text: str) -> list[Field]:
    try:
        return list(_leaves("", from_json(text, allow_partial="trailing-strings")))
    except ValueError:
        return []


def _leaves(name: str, value: object) -> Iterator[Field]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(f"{name[-100:]}.{key}" if name else key, item)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(name, item)
    elif isinstance(value, str | int):
        yield name, str(value)


def _multipart_fields(text: str, content_type: str) -> Iterator[Field]:
    envelope = Message()
    envelope["Content-Type"] = content_type
    boundary = envelope.get_boundary()
    for part in f"\r\n{text}".split(f"\r\n--{boundary}")[1:] if boundary else ():
        head, found, value = part.partition("\r\n\r\n")
        if not found:
            continue
        headers = HeaderParser().parsestr(head.lstrip())
        if headers.get_filename() is None:
            yield str(headers.get_param("name", "", header="content-disposition")), value
