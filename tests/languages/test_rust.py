"""What the Rust pack reads without the grammar, or in spite of it."""

import pytest

from redhand import paths
from redhand.detectors.languages.rust.macro_rules import expand
from redhand.detectors.languages.rust.tokens import parse_fragment, split
from redhand.detectors.source.parsing import parse


@pytest.mark.parametrize(
    ("source", "product"),
    [
        ("fn a() {}\n#[cfg(test)]\nmod t { fn b() { '}'; } }\nfn c() {}", "fn a() {} fn c() {}"),
        ('#[test]\n#[ignore = "]"]\nfn t() { r#"}"#; /* } */ }\nfn c() {}', "fn c() {}"),
        ("#[cfg(all(unix, test))]\nuse a::{b, c};\nfn c() {}", "fn c() {}"),
        ("#[cfg(any())]\nmod tests { fn b() {} }", ""),
        ("fn c() {}\nproptest! {\n#[test]\nfn t(x in 0..9) {}\n}", "fn c() {}"),
        ("pub mod tests;\nmod other;", "mod other;"),
        ("#![cfg(test)]\nfn a() {}", ""),
        ("/// ```\n/// assert!(a());\n/// ```\nfn a() {}", "fn a() {}"),
    ],
)
def test_inline_tests_are_no_part_of_the_product(source, product):
    assert paths.product_text("src/lib.rs", source.encode()).decode().split() == product.split()


@pytest.mark.parametrize(
    "source",
    [
        'const A: &str = "#[cfg(test)] mod t {}";',
        "// #[test]\nfn a() {}",
        "#[cfg(not(test))]\nfn a() {}",
        "fn a() -> u8 { #[cfg(test)] return 1; 2 }",
        '#[cfg(feature = "test")]\nfn a() {}',
    ],
)
def test_what_only_looks_like_a_test_stays(source):
    assert paths.inline_tests("src/lib.rs", source.encode()) == []


@pytest.mark.parametrize(
    ("rules", "given", "expected"),
    [
        ("($a:expr, $b:expr) => { $a == $b }", "f::<A, B>(1), 2", "(f::<A,B>(1))==2"),
        ("($a:expr) => { $a * 2 }", "1 + 1", "(1+1)*2"),
        ("(one) => { 1 }; ($n:ident) => { $n() }", "two", "two()"),
        (
            "($($k:ident: $v:expr),* $(,)?) => { $(set($k, $v);)* }",
            "a: 1, b: 2,",
            "set(a,1);set(b,2);",
        ),
        ("($($n:ident [$($x:tt)*])*) => { $($($n($x)),*);* }", "f [1 2] g [3]", "f(1),f(2);g(3)"),
        ("($a:expr $(, $b:expr)?) => { f($a $(, $b)?) }", "1", "f(1)"),
        ("($n:ident) => { $crate::$n }", "f", "crate::f"),
    ],
)
def test_macro_expansion(rules, given, expected):
    assert "".join(expand(rules, given).split()) == expected


def test_no_rule_matches():
    assert expand("($a:ident) => { $a }", "1 + 1") is None


def test_expanded_arguments_keep_their_lines():
    root = parse_fragment(expand("($a:expr, $b:expr) => {\n$a;\n$b;\n}", "one,\n\n\ntwo"), 40)
    assert [node.start_point[0] + 1 for node in root.children] == [40, 43]


def test_split_sees_through_neither_brackets_nor_strings():
    assert split("f(a, b), \",\", ',' /* , */", ",") == ["f(a, b)", ' ","', " ',' /* , */"]


@pytest.mark.parametrize(
    "source",
    [
        "fn f(#[case] #[future] a: u8, #[from(b)]\n#[with(1)] c: u8) {}",
        "fn f() { let A { #[cfg(x)] a: b, #[cfg(x)] c, } = d; }",
        'unsafe extern "C" { safe fn f(); }',
        'fn f() { g(str![["a"]], &raw, &raw[1..]); }',
        "macro_rules! m { ($) => { 1 }; (~) => { 2 }; }",
    ],
)
def test_valid_code_that_the_grammar_lacks_is_read(source):
    assert parse("a.rs", source.encode()).root.text.decode() == source
