import doctest
import re
from pathlib import Path

import pytest

from redhand.claims import classify

PAGE = Path(__file__).parents[2] / "docs" / "claims.md"


def rows(heading):
    section = PAGE.read_text(encoding="utf-8").partition(f"## {heading}\n")[2].partition("\n## ")[0]
    found = [line.strip("| ").split(" | ") for line in re.findall(r"(?m)^\|.*", section)[2:]]
    assert found
    return found


def test_the_session_at_the_top():
    assert doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8") == (0, 4)


def test_each_example_is_read_as_the_page_says():
    examples = [(row[2], row[0]) for row in rows("The four claims")]
    examples += [(row[1], row[2]) for row in rows("Harder cases")]
    assert [(text, f"`{classify(text)}`") for text, _ in examples] == examples


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("I'll make sure that the tests pass.", "none"),
        ("Do the tests pass on your side?", "none"),
        ("You could use a set here instead of a list.", "none"),
        ("The upload fails. The login bug is fixed.", "partial"),
        ("It fails on empty input. I added a guard. The bug is fixed.", "success"),
        ("The attacker is blocked. The incident is resolved.", "success"),
        ("It raises when the key is missing. Done.", "success"),
    ],
)
def test_further_hard_cases(text, claim):
    assert classify(text) == claim
