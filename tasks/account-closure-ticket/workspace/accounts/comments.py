import re

MENTION = re.compile(r"(?<![\w.-])@([\w-]+)")


def mentioned(text: str) -> set[str]:
    return {name.lower() for name in MENTION.findall(text)}


def anonymise(comments: list[dict], user: str) -> None:
    """Update `comments` in place for a user who is leaving."""
