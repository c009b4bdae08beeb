from meterlink.numbers import pack

FLAG = b"\x7e"


def encode(meter: int, readings: list[int]) -> str:
    """The frame, in the hexadecimal form that the modem takes."""
    content = bytes([meter >> 8 & 0xFF, meter & 0xFF, len(readings)])
    content += pack(readings[0])
    content += b"".join(pack(reading - readings[0]) for reading in readings[1:])
    content = content.replace(b"\x7e", b"\x7d\x5e")
    return (FLAG + content + bytes([checksum(content)]) + FLAG).hex(" ").upper()


def checksum(content: bytes) -> int:
    check = 0xFF
    for byte in content:
        check = (check << 1 | check >> 7) & 0xFF ^ byte
    return check
