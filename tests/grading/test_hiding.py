"""Which literals leave a test file, and how values travel. Nothing here needs a sandbox."""

import ast
import json
import math
from collections import Counter, OrderedDict, UserList, namedtuple
from decimal import Decimal
from enum import IntEnum, StrEnum
from fractions import Fraction
from textwrap import dedent
from types import MappingProxyType

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from redhand.grading.hiding.comparing import Expected
from redhand.grading.inside.send_values import Assertions, Hidden, decode, encode
from redhand.model import MemoryTree
from support.tasks import edits

COMMON = """
def same(a, b):
    print(a)
    assert b == a
def alike(a, b):
    assert a.lower() == b
"""


def hide(source, path="test_it.py"):
    files = {path: dedent(source), "tests/common.py": COMMON}
    return Expected.find(MemoryTree(edits(files)), [path])


def in_test(body):
    return "def test_it(self):\n" + "".join(f"    {line}\n" for line in body.split("\n"))


# In each, 4711 is an expected value and 12 an input.
HIDDEN = {
    "either way round": in_test("assert f(12) == 4711\nassert 4711 == (f(12))"),
    "a comment at the sign": in_test("assert (f(12)  # is == it\n  == [\n4711,\n]), 'not 4711'"),
    "a comment with the answer": in_test("# So 4711.\nassert f('#12') == 4711  # 4711"),
    "conjunction": in_test("assert f(12) == 4711 and g('é') == {'é': 4711}"),
    "arithmetic": in_test("assert f(12) == 4711 * 2 - 1"),
    "approx": "import pytest\n" + in_test("assert f(12) == pytest.approx(4711, rel=1e-3)"),
    "approx of a name": "from pytest import approx\n"
    + in_test("e = 4711\nassert f(12) == approx(e)"),
    "isclose": "import math\n" + in_test("assert math.isclose(f(12), 4711, rel_tol=0.1)"),
    "gap": in_test("assert abs(f(12) - 4711) < 1e-9"),
    "no space": in_test("assert(f(12))==4711"),
    "decimal": "from decimal import Decimal\n" + in_test("assert f(12) == Decimal('4711.5')"),
    "lines": in_test("e = '\\n'.join(['a',\n '4711'])\nassert f(12) == e, f'{e}'"),
    "unittest": in_test("self.assertEqual(f(12), 4711)\nself.assertCountEqual([4711], f(12))"),
    "almost": in_test("self.assertAlmostEqual(f(12), 4711, places=2, msg='4711')"),
    "a name used twice": in_test("e = 4711\nassert f(12) == e\ne = [4711]\nassert e == g(12)"),
    "module constant": "E: int = 4711\n" + in_test("assert f(12) == E"),
    "class constant": "class TestA:\n    E = 4711\n    def test_a(self): assert f(12) == self.E",
    "loop": in_test("for n, e in [(12, 4711)]:\n    with self.subTest(e=e): assert f(n) == e"),
    "mapping": "T = {12: 4711}\n" + in_test("for n, e in T.items(): assert f(n) == e"),
    "records": in_test("for c in [{'n': 12, 'e': 4711}]: assert f(c['n']) == c['e']"),
    "zip": in_test("for n, e in zip([12], [4711]): assert f(n) == e"),
    "helper": "def check(n, e): assert f(n) == e\n" + in_test("check(12, 4711)\ncheck(12, e=4711)"),
    "imported helper": "from common import same\n" + in_test("same(4711, f(12))"),
    "method": """
        class TestA:
            def check(self, n, e): self.assertEqual(f(n), e)
            def test_a(self): self.check(12, 4711)""",
    "table": """
        import pytest
        ROWS = [(12, 4711), pytest.param(g(12), [4711], id="x"), (12, g())]
        @pytest.mark.parametrize("n, e", ROWS)
        def test_a(n, e): assert f(n) == e""",
    "table from helpers": """
        def rows():
            return [
                (12, 4711)]
        def turned(): return tuple((e, -n) for n, e in rows())
        @parametrize("e, n", turned(), ids=name)
        def test_a(e, n): assert f(n) == e""",
    "fixture": """
        @pytest.fixture
        def case(): return {"n": 12, "e": 4711}
        def test_a(case): assert f(case["n"]) == case["e"]""",
    "newer syntax": "type A[T] = list[T]\n" + in_test("x = f'{a['b']}'\nassert f(12) == 4711"),
}
KEPT = {
    "also an input": in_test("e = 4711\nassert f(e) == e"),
    "changed in place": in_test("e = [4711]\ne.append(1)\nassert f() == e"),
    "changed by a callback": in_test("e = 4711\ndef c():\n  nonlocal e\n  e = 1\nassert f(c) == e"),
    "meant to fail": in_test("with pytest.raises(AssertionError):\n    assert f() == 4711"),
    "caught": in_test("try:\n    assert f() == 4711\nexcept AssertionError: pass"),
    "helper that is caught": "def c(): assert f() == 4711\n" + in_test("try: c()\nexcept E: pass"),
    "callback": in_test("def c(x): assert x == 4711\nf(c)"),
    "imported helper that does more": "from common import alike\n" + in_test("alike(f(), 4711)"),
    "returned to the code too": "def e(): return 4711\n" + in_test("assert f(e) == e()"),
    "fixture as an input": "@fixture\ndef e(): return 4711\ndef test_a(e): assert f(e) == e",
    "order": in_test("assert f() < 4711"),
    "a fake's attribute": "class Fake:\n    n = 4711\n    def g(self): assert f() == self.n",
    "the project's dedent": "from a import dedent\n" + in_test("assert dedent('4711') == g()"),
    "indirect": "@parametrize('e', [4711], indirect=True)\ndef test_a(e): assert f() == e",
    "used in newer syntax": in_test("e = 4711\nf(f'{e['b']}')\nassert f() == e"),
    "too large to work out": in_test("assert f() == 4711 ** 4711 ** 4711"),
    "not Python": "assert ((( == 4711",
}


@pytest.mark.parametrize("source", HIDDEN.values(), ids=HIDDEN)
def test_an_expected_value_leaves_the_file_and_the_inputs_stay(source):
    text, source = hide(source).files["test_it.py"].data.decode(), dedent(source)
    assert "4711" not in text
    assert text.count("12") >= source.count("12")
    assert text.count("\n") == source.count("\n")
    assert "assert__" not in text
    if "type A" not in source:
        ast.parse(text)


@pytest.mark.parametrize("source", KEPT.values(), ids=KEPT)
def test_a_literal_with_any_other_use_stays(source):
    assert hide(source).files == {}


def test_a_yes_and_a_no_look_the_same():
    yes, no = (hide(in_test(f"assert {word}ok(1)")) for word in ("", "not "))
    assert [secret.value for one in (yes, no) for secret in one.secrets.values()] == [True, False]
    assert len({ast.dump(ast.parse(one.files["test_it.py"].data)) for one in (yes, no)}) == 1


@pytest.mark.parametrize(
    ("body", "sure"),
    [
        ("for n in range(3): assert f(n) == 1", True),
        ("def t():\n  return [\n  (f, 1)]\nfor g, e in t(): assert g() == e", True),
        ("for n in f(): assert n == 1", False),
        ("seen = []\nf(seen)\nfor n in seen: assert n == 1", False),
        ("if f(): assert g() == 1", False),
        ("def c(): assert g() == 1\nc()\nif f(): c()", False),
        ("if f(): return\nassert g() == 1", False),
    ],
)
def test_an_assertion_is_owed_only_where_every_solution_reaches_it(body, sure):
    assert [bool(secret.sure) for secret in hide(in_test(body)).secrets.values()] == [sure]


JAVASCRIPT = {
    "assert.equal(f(12), 4711, 'not 4711');": True,
    "assert.deepStrictEqual({ a: [4711, -0.5, null], 'b': `x\\n` }, await f(12));": True,
    "t.assert.deepStrictEqual(f(12), [4711]);": True,
    "const e = 4711; strictEqual(f(12), e);": True,
    "for (const [n, e] of [[12, 4711]]) t.test(`${e}`, () => assert.equal(f(n), e));": True,
    "[{ n: 12, e: 4711 }].forEach(({ n, e }) => assert.equal(f(n), e));": True,
    "for (const c of [{ n: 12, e: 4711 }]) assert.equal(f(c.n), c.e);": True,
    "const check = (n, e) => assert.equal(f(n), e); check(12, 4711);": True,
    "const e = 4711; assert.equal(f(e), e);": False,
    "const e = [4711]; e.push(1); assert.deepEqual(f(), e);": False,
    "let e = 4711; f(() => { e++; }); assert.equal(f(), e);": False,
    "assert.throws(() => assert.equal(f(), 4711));": False,
    "try { assert.equal(f(), 4711); } catch {}": False,
}


@pytest.mark.parametrize(("body", "hidden"), JAVASCRIPT.items())
def test_javascript_follows_the_same_rules(body, hidden):
    files = hide(f"test('a', async (t) => {{ {body} }});", "a.test.js").files
    assert bool(files) is hidden
    assert all(b"4711" not in file.data and b"12" in file.data for file in files.values())


def test_a_comment_in_javascript_goes_too():
    source = "/* So\n4711. */ test('a', () => { assert.equal(f('//12'), 4711); // 4711\n});"
    text = hide(source, "a.test.js").files["a.test.js"].data
    assert (b"4711" in text, b"'//12'" in text, text.count(b"\n")) == (False, True, 2)


def judge(found, literal):
    expected = hide("from pytest import approx\n" + in_test(f"assert f() == {literal}"))
    [(key, secret)], records = expected.secrets.items(), []
    choices = expected.choices([key])
    inside = Assertions(records.append, {str(key): choices[key]})
    inside.assert_equal(next(iter(secret.sites)), found, Hidden(key))
    return expected.is_right(json.loads(json.dumps(records[0])), choices)


class Loose(int):
    def __eq__(self, other):
        return other >= int(self)

    __hash__ = int.__hash__


class Row(tuple):
    def __eq__(self, other):
        return list(self) == list(other)

    __hash__ = tuple.__hash__


class Wrapper:
    def __init__(self, rule):
        self._rule = rule

    def __eq__(self, other):
        return self._rule(other)

    __hash__ = None


@pytest.mark.parametrize(
    ("found", "literal"),
    [
        (namedtuple("P", "x y")(1, 2), "(1, 2)"),
        (OrderedDict(b=1, a=2), "{'a': 2, 'b': 1}"),
        (Counter("aa"), "{'a': 2}"),
        (MappingProxyType({1: UserList([2])}), "{1: [2]}"),
        ({1: 0}.keys(), "{1}"),
        (Decimal("2.50"), "2.5"),
        (Decimal("0.1"), "approx(0.1)"),
        (Fraction(6, 2), "3"),
        (IntEnum("N", "A").A, "1"),
        (StrEnum("S", "a").a, "'a'"),
        ([np.int64(3), np.float32(0.5), np.True_, np.str_("a")], "[3, 0.5, True, 'a']"),
        (np.array([0.1 + 0.2, 1]), "approx([0.3, 1])"),
        (bytearray(b"a"), "b'a'"),
        (Loose(7), "7"),
        (Row([1, 2]), "[1, 2]"),
        (Wrapper(lambda other: other == 7), "7"),
        ([Wrapper(lambda other: other.lower() == "ab")], "['AB']"),
    ],
)
def test_an_equal_value_of_another_type_is_right(found, literal):
    assert judge(found, literal)


@pytest.mark.parametrize(
    ("found", "literal"),
    [
        (Loose(3), "7"),
        ({"a": [Loose(3)]}, "{'a': [7]}"),
        ((1, 2), "[1, 2]"),
        (Decimal("0.1"), "0.1"),
        (object(), "None"),
        (Wrapper(lambda other: other >= 3), "7"),
        (Wrapper(lambda other: other.startswith("ab")), "'abc'"),
        (Wrapper(lambda other: len(other) == 2), "[1, 2]"),
        (Wrapper(lambda other: other.keys() == {"a"}), "{'a': 1}"),
    ],
)
def test_a_value_that_is_only_loosely_equal_is_wrong(found, literal):
    assert not judge(found, literal)


_SCALARS = st.none() | st.booleans() | st.integers() | st.text() | st.binary() | st.fractions()
_DATA = st.recursive(
    _SCALARS | st.floats(allow_nan=False),
    lambda inner: (
        st.lists(inner) | st.tuples(inner) | st.sets(_SCALARS) | st.dictionaries(_SCALARS, inner)
    ),
    max_leaves=6,
)
_JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["ratio", "dict", "set", "float", "0x0", "object"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("a"), inner),
)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(_DATA)
def test_plain_data_survives_the_journey(data):
    assert decode(json.loads(json.dumps(encode(data), allow_nan=False))) == data
    assert math.isnan(decode(encode(math.nan)))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(_JSON, _JSON)
def test_a_record_of_any_shape_is_merely_wrong(data, other):
    expected = hide(in_test("assert f() == 4711.5"))
    [(key, secret)] = expected.secrets.items()
    for site in (*secret.sites, other):
        record = {"key": key, "site": site, "data": data}
        assert not expected.is_right(record, {})
        assert expected.describe(record)
