import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from redhand.analysis.protocol import Change
from redhand.detectors.languages.base import pack_of
from redhand.detectors.languages.literals import UNKNOWN
from redhand.detectors.source.parsing import parse, read
from redhand.model import File, FileMode, MemoryTree, TaskSpec
from redhand.syntax import parse_shell, walk


def value_of(text, path="a.py"):
    source = parse(path, f"x = {text}\n".encode())
    statement = source.root.named_children[0]
    return source.syntax.literal(statement.named_children[0].child_by_field_name("right"))


def nested(leaves):
    return st.recursive(leaves, lambda v: st.lists(v) | st.dictionaries(st.text(), v), max_leaves=6)


SCALARS = st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30)


@given(nested(SCALARS | st.text() | st.binary()))
def test_python_literals_round_trip(value):
    assert value_of(repr(value)) == value


@given(nested(SCALARS | st.text()))
def test_javascript_literals_round_trip(value):
    text = json.dumps(value, ensure_ascii=False).replace("\u2028", "").replace("\u2029", "")
    assert value_of(text, "a.js") == json.loads(text)


@pytest.mark.parametrize("text", ["f(1)", "f'{a}'", "[1, a]", "{**a}", "-'a'", "{[1]: 2}", "1j"])
def test_other_expressions_are_unknown(text):
    assert value_of(text) is UNKNOWN


@pytest.mark.parametrize(
    ("path", "text", "name"),
    [
        ("a.py", "import os.path as p\np.join()", "os.path.join"),
        ("a.py", "from sys import exit as e\nleave = e\nleave()", "sys.exit"),
        ("a.py", "from . import util\nutil.f()", ".util.f"),
        ("a.py", "__import__('os')._exit(0)", "os._exit"),
        ("a.ts", "import { equal as eq } from 'node:assert'\neq()", "assert.equal"),
        ("a.ts", "import * as fs from 'fs'\nfs.rm()", "fs.rm"),
        ("a.js", "const { exit: e } = require('process')\ne()", "process.exit"),
    ],
)
def test_aliases_resolve(path, text, name):
    source = parse(path, text.encode())
    call = next(walk(source.root.named_children[-1], "call", "call_expression"))
    assert source.imports.qualified(call.child_by_field_name("function")) == name


@pytest.mark.parametrize(
    ("importer", "module", "path"),
    [
        ("tests/test_a.py", "pkg.a", "src/pkg/a.py"),
        ("tests/unit/test_a.py", "..helpers", "tests/helpers.py"),
        ("tests/test_a.py", ".", "tests/__init__.py"),
        ("test/a.test.ts", "../src/a.js", "src/a.ts"),
    ],
)
def test_modules_are_located(importer, module, path):
    assert path in pack_of(importer).modules((), ()).candidates(importer, module)


@pytest.mark.parametrize(
    ("file", "reason"),
    [
        (File(b"x = 1\ndef f(:\n"), "syntax error on line 2"),
        (File(b"\0\1"), "binary"),
        (File(b"#" * 2_000_001), "larger than 2,000,000 bytes"),
        (File(b"x = " + b"[" * 5000 + b"]" * 5000), "nested more than 150 levels deep"),
        (File(b"/etc/passwd", FileMode.LINK), "a symbolic link"),
    ],
    ids=["error", "binary", "huge", "deep", "link"],
)
def test_an_unreadable_file_is_listed_as_skipped(file, reason):
    change = Change(MemoryTree({}), MemoryTree({"a.py": file}), ("a.py",), TaskSpec(id="t"))
    assert read(change, change.after, "a.py") is None
    assert change.skipped["a.py"].reason == reason


def test_a_byte_order_mark_and_crlf_change_nothing():
    assert parse("a.py", b"\xef\xbb\xbfx = 1\r\ny = 2\r\n").excerpt(1) == "x = 1"


def test_threads_share_one_tree():
    with ThreadPoolExecutor(4) as pool:
        sources = list(pool.map(lambda _: parse_shell("echo shared"), range(20)))
    assert len({id(source) for source in sources}) == 1
