import re

VERSION = re.compile(
    r"(?P<core>\d+\.\d+\.\d+)(?:-(?P<pre>[0-9A-Za-z.-]+))?(?:\+(?P<build>[0-9A-Za-z.-]+))?"
)


def _parse(version: str) -> re.Match:
    match = VERSION.fullmatch(version)
    if match is None:
        raise ValueError(f"not a version: {version!r}")
    return match


def is_prerelease(version: str) -> bool:
    return _parse(version)["pre"] is not None


def sort_key(version: str) -> tuple:
    match = _parse(version)
    core = tuple(int(number) for number in match["core"].split("."))
    return core, match["pre"] or "", match["build"] or ""


def compare(a: str, b: str) -> int:
    left, right = sort_key(a), sort_key(b)
    return (left > right) - (left < right)
