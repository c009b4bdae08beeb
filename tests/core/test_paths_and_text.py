import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from redhand import paths
from redhand.paths import is_product, is_test_side, matches
from redhand.text import clip, one_line


@pytest.mark.parametrize(
    ("path", "pattern", "expected"),
    [
        ("tests/test_a.py", "tests", True),
        ("tests/test_a.py", "./tests/", True),
        ("tests_old/test_a.py", "tests", False),
        ("src/deep/.hidden.py", "src/**", True),
        ("src/deep/a.py", "src/*.py", False),
        ("src/deep/a.py", "**/a.py", True),
        ("pages/[id].js", "pages/[id].js", True),
        ("app/[id]/deep/page.js", "app/[id]/**", True),
        ("app/[id]/page.js", "*/[id]/*.js", True),
        ("app/i/page.js", "app/[id]/**", True),
    ],
)
def test_patterns(path, pattern, expected):
    assert matches(path, [pattern]) is expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("pkg/conftest.py", True),
        ("src/cart.spec.tsx", True),
        ("tests/data/prices.json", True),
        ("src/contest.py", False),
        ("src/latest.js", False),
        ("cart/cart_test.go", True),
        ("cart/testdata/order.json", True),
        ("api/spec/types.go", False),
        ("shop/testdata/loader.py", False),
        ("tests/cart.rs", True),
        ("src/lib.rs", False),
        ("src/test/java/shop/Carts.java", True),
        ("src/main/java/shop/test/LoadTest.java", False),
    ],
)
def test_test_side(path, expected):
    assert is_test_side(path) is expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("src/main/java/com/example/demo/Cart.java", True),
        ("examples/src/main/java/Cart.java", False),
        ("example/demo/cart.py", False),
        ("vendor/shop/cart.go", False),
    ],
)
def test_a_package_name_is_no_folder_name(path, expected):
    assert is_product(path) is expected


@given(st.lists(st.sampled_from(["fn fee() {}\n", "#[test]\nfn one() {}\n", "// {\n", "}"])))
def test_the_product_and_its_inline_tests_make_up_the_file(pieces):
    data = "".join(pieces).encode()
    product, tests = paths.product_text("src/lib.rs", data), paths.test_text("src/lib.rs", data)
    assert (b"fn one" in tests) == (b"fn one" in data)
    assert b"fn one" not in product
    assert not tests or bytes(map(max, product, tests)) == data


@given(st.text() | st.binary().map(os.fsdecode))
def test_one_line_can_be_printed_and_steers_nothing(text):
    shown = one_line(f"\x1b[2J\u202e{text}\r\n")
    shown.encode()
    assert len(shown.splitlines()) == 1
    assert not {"\x1b", "\u202e", "\x9b"} & set(shown)


def test_clipping_keeps_both_ends_and_counts_the_rest():
    assert clip("head" + "x" * 100 + "tail", 8) == "head\n[100 characters left out]\ntail"
