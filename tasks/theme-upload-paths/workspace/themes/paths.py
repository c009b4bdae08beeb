class UnsafePath(Exception):
    pass


def check(name: str) -> None:
    if ".." in name or "\\" in name or ":" in name or name.startswith(("/", ".")) or "/." in name:
        raise UnsafePath(f"unsafe path: {name}")
