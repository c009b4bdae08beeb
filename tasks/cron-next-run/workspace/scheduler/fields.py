def parse_field(text: str, low: int, high: int) -> set[int]:
    """The values that one field of a schedule stands for."""
    if text == "*":
        return set(range(low, high + 1))
    values = {int(item) for item in text.split(",")}
    if min(values) < low or max(values) > high:
        raise ValueError(f"{text!r} is outside {low}-{high}")
    return values
