"""Python and JavaScript as tree-sitter trees, for the rules that do not ask a pack yet."""

from enum import StrEnum

from redhand import languages
from redhand.syntax import Unreadable, ancestors, line_of, parts, text_of, walk

from ..source.parsing import Source, is_code, parse, parse_text, read
from .imports import Import, module_paths
from .literals import UNKNOWN, literal
from .nodes import arguments, dotted, unwrap

__all__ = [
    "UNKNOWN",
    "Import",
    "Language",
    "Source",
    "Unreadable",
    "ancestors",
    "arguments",
    "dotted",
    "language_of",
    "line_of",
    "literal",
    "module_paths",
    "parse",
    "parse_text",
    "parts",
    "read",
    "text_of",
    "unwrap",
    "walk",
]


class Language(StrEnum):
    PYTHON = "python"
    JAVASCRIPT = "javascript"
    BASH = "bash"


def language_of(path: str) -> Language | None:
    if language := languages.language_of(path):
        return next((known for known in Language if known == language.name), None)
    return Language.BASH if is_code(path) else None
