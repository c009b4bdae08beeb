from handles.rules import canonical


def is_free(wanted: str, taken: list[str]) -> bool:
    return canonical(wanted) not in {canonical(handle) for handle in taken}
