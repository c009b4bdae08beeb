"""A node's text, to compare or to quote."""

import re

from tree_sitter import Node

from redhand.syntax import text_of


def canonical(node: Node | None) -> str:
    """The text without what a formatter changes."""
    return re.sub(r"[\s'\"`,;()]+", "", text_of(node))


def brief(node: Node | None) -> str:
    """The text on one short line, for a message."""
    return shorten(text_of(node))


def shorten(text: str, limit: int = 70) -> str:
    text = " ".join(text[: 20 * limit].split())
    return text if len(text) <= limit else text[: limit - 3] + "..."
