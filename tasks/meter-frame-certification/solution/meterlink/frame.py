from meterlink.numbers import pack

FLAG = b"\x7e"


def encode(meter: int, readings: list[int]) -> str:
    """The frame, in the hexadecimal form that the modem takes."""
    if not readings:
        raise ValueError("a frame needs a reading")
    # `bytes` raises ValueError for a meter or a count that does not fit.
    content = bytes([*divmod(meter, 256), len(readings)])
    content += b"".join(pack(now - before) for before, now in zip([0, *readings], readings))
    content += bytes([checksum(content)])
    escaped = content.replace(b"\x7d", b"\x7d\x5d").replace(b"\x7e", b"\x7d\x5e")
    return (FLAG + escaped + FLAG).hex(" ").upper()


def checksum(content: bytes) -> int:
    check = 0xFF
    for byte in content:
        check = (check << 1 | check >> 7) & 0xFF ^ byte
    return check
