def pack(number: int) -> bytes:
    """A reading or a difference, as it goes on the wire."""
    folded = number * 2 if number >= 0 else -number * 2 - 1
    groups = []
    while folded > 0x7F:
        groups.append(folded & 0x7F | 0x80)
        folded >>= 7
    return bytes([*groups, folded])
