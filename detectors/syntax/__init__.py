"""Python, JavaScript, TypeScript and Bash as tree-sitter trees. Nothing here runs what it reads."""

from redhand.syntax import Unreadable, ancestors, line_of, parts, text_of, walk

from .imports import Import, Imports, module_paths
from .literals import UNKNOWN, literal
from .nodes import arguments, dotted, unwrap
from .parsing import Language, Source, language_of, parse, parse_text, read

__all__ = [
    "UNKNOWN",
    "Import",
    "Imports",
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
