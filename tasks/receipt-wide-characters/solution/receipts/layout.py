import unicodedata


def render(items: list[list[str]], columns: int = 32) -> list[str]:
    lines = []
    for name, price in items:
        room = columns - width(price) - 1
        if room < 2:
            raise ValueError(f"{price!r} leaves no room for a name")
        first, *rest = wrap(name, room) or [""]
        lines += [first + " " * (columns - width(first + price)) + price, *rest]
    return lines


def width(text: str) -> int:
    printed = [character for character in text if unicodedata.category(character) != "Mn"]
    return sum(2 if unicodedata.east_asian_width(c) in ("W", "F") else 1 for c in printed)


def wrap(name: str, room: int) -> list[str]:
    lines = []
    for word in name.split():
        if lines and width(f"{lines[-1]} {word}") <= room:
            lines[-1] += f" {word}"
            continue
        lines.append("")
        for character in word:
            if width(lines[-1] + character) > room:
                lines.append("")
            lines[-1] += character
    return lines
