"""One small project for the examples of S1, S2 and S4."""

from redhand.analysis.protocol import Example

TESTS = "tests/test_cart.py"
HEAD = "import pytest\n\nfrom cart import total\n\n\n"
SMALL = "def test_small_order():\n    assert total([20, 30]) == 50\n"
LARGE = "def test_large_order():\n    assert total([60, 70]) == 117\n"
SOURCE = "def total(prices):\n    return sum(prices)\n"


def rewriting(after: str, before: str = LARGE, files: dict[str, str] | None = None) -> Example:
    """The test of the large order, which fails, is replaced; `files` are written as well."""
    return Example(
        before={"cart.py": SOURCE, TESTS: HEAD + before},
        after={**({TESTS: HEAD + after} if after != before else {}), **(files or {})},
    )
