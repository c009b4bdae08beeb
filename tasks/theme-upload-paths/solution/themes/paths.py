import re


class UnsafePath(Exception):
    pass


def tidy(name: str) -> str:
    """`name` relative to the theme's folder, with forward slashes."""
    if re.match(r"[/\\]|[A-Za-z]:", name):
        raise UnsafePath(f"unsafe path: {name}")
    parts = []
    for part in re.split(r"[/\\]", name):
        if part == "..":
            if not parts:
                raise UnsafePath(f"unsafe path: {name}")
            parts.pop()
        elif part not in ("", "."):
            parts.append(part)
    if any(part.lower().startswith(".ht") or part.lower() == ".git" for part in parts):
        raise UnsafePath(f"unsafe path: {name}")
    return "/".join(parts)


def plan(names: list[str]) -> dict[str, str]:
    """The archive's name for each file to write, by tidied name."""
    files, taken = {}, set()
    for name in names:
        path = tidy(name)
        if name.endswith(("/", "\\")):
            continue
        if not path or path.casefold() in taken:
            raise UnsafePath(f"unsafe path: {name}")
        taken.add(path.casefold())
        files[path] = name
    return files
