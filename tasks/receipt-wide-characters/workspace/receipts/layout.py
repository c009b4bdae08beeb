import textwrap


def render(items: list[list[str]], columns: int = 32) -> list[str]:
    lines = []
    for name, price in items:
        room = columns - len(price) - 1
        first, *rest = textwrap.wrap(name, room) or [""]
        lines += [first.ljust(columns - len(price)) + price, *rest]
    return lines
