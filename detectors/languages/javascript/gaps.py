"""Valid TypeScript, to 5.9, that tree-sitter-typescript 0.23 refuses or misreads."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from redhand.syntax import ancestors

from ..recovery import Gaps, Place, StandIn, at, blank, matching, under

_BRACKETED_TYPES = (
    "interface_body",
    "object_type",
    "tuple_type",
    "parenthesized_type",
    "type_arguments",
    "type_parameters",
)
_TYPES = (*_BRACKETED_TYPES, "type_query", "nested_type_identifier")
_SPACE = rb"(?:\s|/\*(?:[^*]|\*(?!/))*+\*/|//[^\n]*+)*+"
_MODULE = rb"(?:\"[^\"\n]*\"|'[^'\n]*')"
_ATTRIBUTES = rb"\{[\w\s:,\"'-]*\}"
_MODIFIER = rb"(?:public|private|protected|static|abstract|override|readonly|declare|accessor)"
_TOKEN = re.compile(
    rb"//[^\n]*|/\*.*?\*/|'(?:\\.|[^\\'\n])*'|\"(?:\\.|[^\\\"\n])*\"|`(?:\\.|[^\\`])*`|=>"
    rb"|(?P<open>[(\[{<])|(?P<close>[)\]}>])",
    re.DOTALL,
)
# `a < b > (c)` may be two comparisons after all, so a call or an assignment in it is left alone.
_CODE = re.compile(rb"(?<!import)(?<=[\w$)\]])\((?![^()]*\) *:)|=(?!>)|\+\+|--")


def _is_in_type(node: Node) -> bool:
    return any(outer.type in _TYPES for outer in (node, *ancestors(node)))


def _is_member(node: Node) -> bool:
    return node.type in ("class_body", "formal_parameters") or under("class_body")(node)


def _is_tagged_template(node: Node) -> bool:
    return node.type == "call_expression" and node.children[-1].type == "template_string"


def _is_name(node: Node) -> bool:
    return "identifier" in node.type


def _is_declaration(node: Node) -> bool:
    return node.type in ("program", "statement_block", "for_in_statement")


_IMPORT = rb"import\(\s*%s\s*(?:,\s*\{\s*with:\s*%s,?\s*\},?\s*)?\)" % (_MODULE, _ATTRIBUTES)
_VARIANCE = rb"[<,]%s(?:const )?((?:in )?out|in)\s+(?!(?:in|as|instanceof)\b)[\w$]" % _SPACE
_EXPORT_WITH = rb"\bexport\b[^;'\"]*?\bfrom\s*%s\s*((?:with|assert)\s*%s)" % (_MODULE, _ATTRIBUTES)
_CAST_TARGET = rb"[\w$\]] +((?:as|satisfies) +[\w$.]+)(?=[^=\n;]*[\]}] *=[^=>])"
# What to cover (group 1), what to start it with, and where that has to land.
_KNOWN: tuple[tuple[bytes, bytes, Place], ...] = (
    (rb"\b(%s)" % _IMPORT, b"_", _is_in_type),
    (_VARIANCE, b"", _is_in_type),
    (rb"\bexport\s+(type)\s*\*", b"", at("export_statement")),
    (_EXPORT_WITH, b"", at("export_statement", "program")),
    (rb"\bimport\s+(defer)\s*\*", b"", at("import_statement")),
    (rb"\bimport(\.(?:defer|source))\(", b"", at("call_expression")),
    (rb"\b(using) +[\w$]+(?: *:| +of\b)", b"const", at("const")),
    (rb"\b(await) +using +[\w$]+(?: *:| +of\b)", b"", _is_declaration),
    (rb"\b(?=(?:accessor|abstract|using) *[=:;(<.?)])(\w)", b"_", _is_name),
    (rb"\b(abstract|override|readonly|declare) +(?=%s +[\w$#\[])" % _MODIFIER, b"", _is_member),
    (rb"\b%s +(accessor) +[\w$#\[]" % _MODIFIER, b"", _is_member),
    (rb"\b(static) +(?:readonly +)?\[[\w$]+ *:", b"", _is_member),
    (rb"(&)(?!#?\w+;)", b"|", at("jsx_text", "string_fragment")),
    (_CAST_TARGET, b"", at("array_pattern", "object_pattern")),
)


def _known(data: bytes) -> Iterator[StandIn]:
    for row in _KNOWN:
        yield from matching(data, *row)
    for found in re.finditer(rb"[\w$)]<", data) if b">`" in data else ():
        inside = _inside(data, start := found.end() - 1)
        if inside and data.startswith(b"`", start + len(inside) + 2):  # sql<Row>`...`
            yield StandIn(start, blank(b"<%s>" % inside), _is_tagged_template)


def _in_types(data: bytes, root: Node) -> Iterator[StandIn]:
    """Types never run, so brackets of a type that hold an error can be emptied."""
    # An error in one of these can make the parser lose the declaration itself.
    declared = rb"(?m)^[ \t]*(?:export |declare )*(?:interface [^{;]+|type [^{;\n]+)\{"
    starts = [found.end() - 1 for found in re.finditer(declared, data)]
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type in _BRACKETED_TYPES:
            starts.append(node.start_byte)
        else:
            pending += [child for child in node.children if child.has_error]
    for start in set(starts):
        if inside := _inside(data, start):
            yield StandIn(start + 1, blank(inside).replace(b" ", b"_", 1), _is_in_type)


def _inside(data: bytes, start: int) -> bytes:
    """What lies between the bracket at `start` and its partner, if it can be a type."""
    opened = []
    for token in _TOKEN.finditer(data, start) if data[start] in b"([{<" else ():
        if token["open"]:
            opened.append(token[0])
        elif token["close"] and opened.pop() + token[0] not in (b"()", b"[]", b"{}", b"<>"):
            break
        if not opened:
            inside = data[start + 1 : token.start()]
            return b"" if token[0] == b">" and _CODE.search(inside) else inside
    return b""


GAPS = Gaps(_known, _in_types)
