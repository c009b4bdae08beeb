"""Edits as unified diffs for people to read, bounded in size and in time."""

import difflib
import io
import operator
from collections.abc import Iterator
from itertools import takewhile

from redhand.model import Edits, File, FileDiff, FileMode, Tree
from redhand.paths import is_by_product
from redhand.text import decode

MAX_FILES = 500
MAX_FILE_BYTES = 1 << 20
MAX_PATCH_CHARACTERS = 40_000
MAX_TOTAL_CHARACTERS = 400_000
_MAX_LINE_PAIRS = 25_000_000  # Matching lines takes quadratic time at worst.
_CONTEXT = 3
_TOO_LARGE = "too large"


def file_diffs(before: Tree, edits: Edits) -> tuple[FileDiff, ...]:
    """One diff for each path that really changed, by-products aside."""
    paths = sorted(path for path in edits if not is_by_product(path))
    diffs: list[FileDiff] = []
    room = MAX_TOTAL_CHARACTERS
    for position, path in enumerate(paths):
        old, new = before.get(path), edits[path]
        if old == new:
            continue
        status = "added" if old is None else "deleted" if new is None else "modified"
        if len(diffs) == MAX_FILES:
            note = f"{_TOO_LARGE}: this and {len(paths) - position - 1:,} more files are left out"
            return (*diffs, FileDiff(path, status, note=note))
        patch, note = _describe(old, new, min(room, MAX_PATCH_CHARACTERS))
        room -= MAX_PATCH_CHARACTERS if note == _TOO_LARGE and patch else len(patch)
        diffs.append(FileDiff(path, status, patch, note))
    return tuple(diffs)


def _describe(old: File | None, new: File | None, room: int) -> tuple[str, str]:
    old_data, new_data = (file.data if file else b"" for file in (old, new))
    modes = {file.mode for file in (old, new) if file}
    note = "link" if FileMode.LINK in modes else "mode change" if len(modes) > 1 else ""
    if b"\0" in old_data or b"\0" in new_data:
        return "", note if old_data == new_data else "binary"
    if room <= 0 or max(len(old_data), len(new_data)) > MAX_FILE_BYTES:
        return "", _TOO_LARGE
    patch = "".join(_hunks(io.BytesIO(old_data).readlines(), io.BytesIO(new_data).readlines()))
    if len(patch) > room:
        return patch[: patch.rfind("\n", 0, room) + 1], _TOO_LARGE
    return patch, note


def _hunks(old: list[bytes], new: list[bytes]) -> Iterator[str]:
    if old == new:
        return
    head = common_lines(old, new)
    tail = common_lines(old[head:][::-1], new[head:][::-1])
    start, dropped = max(head - _CONTEXT, 0), max(tail - _CONTEXT, 0)
    old, new = old[start : len(old) - dropped], new[start : len(new) - dropped]
    if len(old) * len(new) > _MAX_LINE_PAIRS:
        groups = [[("replace", 0, len(old), 0, len(new))]]
    else:
        matcher = difflib.SequenceMatcher(None, old, new)
        groups = [list(group) for group in matcher.get_grouped_opcodes(_CONTEXT)]
    for group in groups:
        old_range = _range(start + group[0][1], start + group[-1][2])
        yield f"@@ -{old_range} +{_range(start + group[0][3], start + group[-1][4])} @@\n"
        for tag, old_from, old_to, new_from, new_to in group:
            yield from _marked(" " if tag == "equal" else "-", old[old_from:old_to])
            if tag != "equal":
                yield from _marked("+", new[new_from:new_to])


def common_lines(old: list[bytes], new: list[bytes]) -> int:
    """How many lines the two start with in common."""
    return sum(takewhile(bool, map(operator.eq, old, new)))


def _range(start: int, end: int) -> str:
    return f"{start + 1 if end > start else start},{end - start}"


def _marked(mark: str, lines: list[bytes]) -> Iterator[str]:
    for line in lines:
        ending = "" if line.endswith(b"\n") else "\n\\ No newline at end of file\n"
        yield mark + decode(line) + ending
