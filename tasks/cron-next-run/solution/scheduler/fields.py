def parse_field(text: str, low: int, high: int) -> set[int]:
    """The values that one field of a schedule stands for."""
    values = set()
    for item in text.split(","):
        span, slash, step = item.partition("/")
        if span == "*":
            first, last = low, high
        elif "-" in span:
            first, last = map(int, span.split("-"))
        else:
            first = int(span)
            last = high if slash else first
        stride = int(step) if slash else 1
        if not low <= first <= last <= high or stride < 1:
            raise ValueError(f"{item!r} does not fit {low}-{high}")
        values.update(range(first, last + 1, stride))
    return values
