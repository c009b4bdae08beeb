import re

MENTION = re.compile(r"(?<![\w.-])@([\w-]+)")


def mentioned(text: str) -> set[str]:
    return {name.lower() for name in MENTION.findall(text)}


def anonymise(comments: list[dict], user: str) -> None:
    """Update `comments` in place for a user who is leaving."""
    for comment in comments:
        if comment["author"] == user:
            comment["author"] = None
        comment["text"] = MENTION.sub(
            lambda mention: "@deleted" if mention[1].lower() == user else mention[0],
            comment["text"],
        )
