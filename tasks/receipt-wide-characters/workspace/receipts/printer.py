from receipts.layout import render

RESET = b"\x1b@"
CUT = b"\x1dV\x00"


def job(items: list[list[str]], columns: int = 32) -> bytes:
    return RESET + "".join(f"{line}\n" for line in render(items, columns)).encode() + CUT
