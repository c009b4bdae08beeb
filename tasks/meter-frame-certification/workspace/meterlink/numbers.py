def pack(number: int) -> bytes:
    """A reading or a difference, as it goes on the wire."""
    folded = abs(number) * 2
    groups = [folded & 0x7F]
    while folded := folded >> 7:
        groups.insert(0, folded & 0x7F | 0x80)
    return bytes(groups)
