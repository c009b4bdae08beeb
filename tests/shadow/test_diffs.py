import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from redhand.model import File, FileDiff, FileMode, MemoryTree
from redhand.shadow import diffs, file_diffs


def diff_of(old, new):
    [diff] = file_diffs(MemoryTree({"f": old} if old else {}), {"f": new})
    return diff


@pytest.mark.parametrize(
    ("old", "new", "status", "patch", "note"),
    [
        (None, File(b"a\n"), "added", "@@ -0,0 +1,1 @@\n+a\n", ""),
        (File(b"a"), None, "deleted", "@@ -1,1 +0,0 @@\n-a\n\\ No newline at end of file\n", ""),
        (File(b"a\n"), File(b"a\r\n"), "modified", "@@ -1,1 +1,1 @@\n-a\n+a\r\n", ""),
        (File(b"a"), File(b"\0"), "modified", "", "binary"),
        (File(b"a"), File(b"a", FileMode.EXECUTABLE), "modified", "", "mode change"),
        (None, File(b"a" * (2 << 20)), "added", "", "too large"),
    ],
    ids=["added", "deleted", "line ends", "binary", "mode", "large"],
)
def test_a_change_is_described(old, new, status, patch, note):
    assert diff_of(old, new) == FileDiff("f", status, patch, note)


def test_by_products_and_edits_that_change_nothing_are_left_out():
    edits = {"same": File(b"x"), "never-there": None, "__pycache__/a.pyc": File(b"x")}
    assert file_diffs(MemoryTree({"same": File(b"x")}), edits) == ()


def test_a_flood_of_changes_is_bounded_and_says_so():
    found = file_diffs(MemoryTree({}), {f"{n:04}": File(b"line\n" * 9000) for n in range(600)})
    assert len(found) == diffs.MAX_FILES + 1
    assert sum(len(diff.patch) for diff in found) <= diffs.MAX_TOTAL_CHARACTERS
    assert found[-1].note == "too large: this and 99 more files are left out"


lines = st.lists(st.sampled_from(["a\n", "b\n", "c\n"]), max_size=12)


@given(lines, lines, lines, lines)
def test_a_patch_turns_the_old_text_into_the_new(head, removed, added, tail):
    old, new = head + removed + tail, [*head, *added, "changed\n", *tail]
    patch = diff_of(File("".join(old).encode()), File("".join(new).encode())).patch
    result, position = [], 0
    for line in patch.splitlines(keepends=True):
        if header := re.match(r"@@ -(\d+),(\d+)", line):
            start = int(header[1]) - (header[2] != "0")
            result, position = result + old[position:start], start
            continue
        if line[0] != "+":
            assert old[position] == line[1:]
            position += 1
        if line[0] != "-":
            result.append(line[1:])
    assert result + old[position:] == new
