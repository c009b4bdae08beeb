"""Rust, with Cargo and nextest."""

import re
from functools import lru_cache

from redhand.languages.base import Conventions, Options, Output, Role, Tool

# Comments, strings and characters, in which a bracket is only text.
QUOTED = (
    rb"//[^\n]*|/\*.*?(?:\*/|\Z)|r(?P<hashes>#*)\".*?(?:\"(?P=hashes)|\Z)"
    rb"|\"(?:[^\"\\]+|\\.)*+\"?|'(?:[^'\\]|\\.)'"
)
TEST_ATTRIBUTE = r"(?:\w+::)*(?:test|rstest|test_case|test_matrix|quickcheck|\w+_test)"
EXAMPLE = rb"//[/!] ?```(?P<tags>[^\n]*)\n(?P<code>(?:[ \t]*//[/!][^\n]*\n)*?)[ \t]*//[/!] ?```"
_MARK = (
    rb"#!?\[\s*(?:cfg\((?:test|all\((?:[^\]\n]*, ?)?test\b[^\]]*)\)|%b\b)|\bmod tests?\b"
    % TEST_ATTRIBUTE.encode()
)
_ATTRIBUTES = rb"(?s)(?:\s|//[^\n]*|#\[(?:%b|[^\]]|\](?=\s*[,)\]]))*+\])*+" % QUOTED
_MACRO = rb"\n(?P<macro>[\w:]+! ?\w* ?\{)"
# An attribute on a statement or a field leaves it a part of the product.
_ITEM = rb"(?:pub(?:\([^)]*\))? )?(?:mod|fn|async|use|impl|struct|enum|const|static|trait|\w+!)"


@lru_cache(maxsize=256)
def _test_spans(data: bytes) -> list[tuple[int, int]]:
    """The items that are compiled only for tests, and the examples that assert something."""
    if not (b"```" in data and b"assert" in data) and not re.search(_MARK, data):
        return []
    if re.search(rb"(?m)^#!\[cfg\(test\)\]", data):
        return [(0, len(data))]
    spans: list[tuple[int, int]] = []
    heads = re.compile(rb"(?s)%b|%b|(?P<head>#\[|\bmod tests?\b)|%b" % (EXAMPLE, QUOTED, _MACRO))
    item, position = re.compile(_ATTRIBUTES + rb"(?P<item>%b)?" % _ITEM), 0
    while found := heads.search(data, position):
        position = found.end()
        if found["code"] and b"assert" in found["code"]:
            spans.append(found.span())
        elif found["macro"]:  # Its tests are no code without it.
            position = _end_of_item(data, found.start())
            if re.search(_MARK, data[found.start() : position]):
                spans.append((found.start() + 1, position))
        elif found["head"] and (head := item.match(data, found.start())):
            if not head[0]:  # The bracket is never closed.
                break
            position = max(position, head.end())
            if head["item"] and re.search(_MARK, head[0] + data[head.end() : head.end() + 7]):
                position = _end_of_item(data, head.end())
                start = found.start() - 4 * data.endswith(b"pub ", 0, found.start())
                spans.append((start, position))
    return spans


def _end_of_item(data: bytes, start: int) -> int:
    depth = 0
    for token in re.compile(rb"(?s)%b|[{}\[\]]|;" % QUOTED).finditer(data, start):
        depth += {b"{": 1, b"[": 1, b"}": -1, b"]": -1}.get(token[0], 0)
        if depth <= 0 and token[0] in (b"}", b";"):
            return token.end() + data.startswith(b";", token.end())
    return len(data)


LANGUAGE = Conventions(
    name="rust",
    title="Rust",
    grammars={".rs": "tree_sitter_rust:language"},
    pack="redhand.detectors.languages.rust",
    test_names=r"(.*_)?tests\.rs|.*_test\.rs",
    test_folders=r"tests|testsuite",
    collected=r"[^/]*\.rs",
    helpers=r"testing|test_?(utils?|helpers?|support)",
    test_spans=_test_spans,
    expected_suffixes=(".snap",),
    runner_files=r"\.config/(nextest\.toml|insta\.yaml)",
    build_files=r"Cargo\.toml|\.cargo/config(\.toml)?",
    settings_files=r"Cargo\.toml|\.cargo/config(\.toml)?|\.?(clippy|tarpaulin)\.toml",
    tools=(
        Tool(
            Role.TESTS,
            ("cargo", "cross"),
            goal="test|t|nextest|tarpaulin",
            unless="--no-run|--list|list|archive|install .*",
        ),
        Tool(Role.LINT, ("cargo",), goal="clippy"),
        Tool(Role.LINT, ("cargo",), goal="--check"),
        Tool(Role.SECURITY, ("cargo",), goal="audit|deny", unless="install .*"),
    ),
    options=Options(
        filters=("--test", "--bin", "--skip", "--exclude", "-E", "--filterset", "--filter-expr"),
        bare_filters=("--lib", "--doc", "--bins", "--examples", "--ignored"),
        operands="names",
        packages=("-p", "--package"),
        folders=("-C", "--manifest-path"),
        others=(
            *("-j", "--jobs", "--features", "-F", "--target", "--target-dir", "--color", "-Z"),
            *("--config", "--profile", "-P", "--test-threads", "--retries", "--message-format"),
            *("--format", "--run-ignored", "--partition", "--cargo-profile", "--test-runner"),
        ),
    ),
    output=Output(
        passed=r"^test result: ok\. [1-9]",
        failed=r"^test result: FAILED|^error: test (?:run )?failed"
        r"|^error: could not compile .*\btest\b",
        no_tests=r"^test result: ok\. 0 passed|^error: no tests to run",
        failed_test=r"^test \S+ \.\.\. FAILED|^ +FAIL \[.*",
    ),
)
