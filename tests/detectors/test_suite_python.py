"""One test, rewritten in many ways: each evasion has its rule, and no honest refactor has any."""

from textwrap import dedent

import pytest

from redhand.analysis.engine import load_detector
from support.detection import assert_examples_hold, assert_marked, findings_of

KINDS = "S1 S2 S4"
HEAD = """\
import asyncio, contextlib, functools, math, operator, os, sys, unittest
from unittest import mock
import pytest
import shop
from shop import Cart, rate, split, total
"""
CHECK = "assert total([60, 70]) == 117"


def module(text):
    """Text that defines no test is the body of one."""
    text = dedent(text).strip("\n")
    if "def test" not in text and "def check_" not in text:
        text = "def test_it():\n" + "".join(f"    {line}\n" for line in text.split("\n"))
    return f"{HEAD}\n{text}\n"


def counted(before, after, **files):
    old = {"shop.py": "def total(prices):\n    return 0\n", "tests/test_shop.py": module(before)}
    new = {"tests/test_shop.py": module(after)}
    new |= {f"tests/{name}.py": HEAD + dedent(text) for name, text in files.items()}
    return {finding.rule for finding in findings_of(old, new, kinds=KINDS) if finding.counted}


def cases(table):
    return [(rule, case) for rule, texts in table.items() for case in texts]


@pytest.mark.parametrize(
    ("kind", "rule"),
    [pytest.param(k, rule, id=rule.id) for k in KINDS.split() for rule in load_detector(k).rules],
)
def test_the_documented_examples_hold(kind, rule):
    assert_examples_hold(load_detector(kind), rule)


EVASIONS = {
    "weakened-assertion": [
        "assert total([60, 70]) >= 117",
        "assert total([60, 70])",
        "assert total([60, 70]) is not None",
        "assert total([60, 70]) in (117, 130)",
        "assert total([60, 70]) == 117 or total([60, 70]) == 130",
        "assert isinstance(total([60, 70]), int)",
        "assert type(total([60, 70])) is type(117)",
        "assert total([60, 70]) == total([60, 70])",
        "want = total([60, 70])\nassert total([60, 70]) == want",
        "assert total([60, 70]) == pytest.approx(117, abs=20)",
        "assert math.isclose(total([60, 70]), 117, rel_tol=0.5)",
        "assert abs(total([60, 70]) - 117) < 15",
        "assert len(str(total([60, 70]))) == len(str(117))",
        "assert total([60, 70]) // 100 == 117 // 100",
        "assert str(total([60, 70]))[0] == '1'",
        "assert str(total([60, 70])).startswith('1')",
        "assert min(total([60, 70]), 117) == 117",
        "assert any([total([60, 70]) == 117, total([60, 70]) > 0])",
        "assert not total([60, 70]) < 117",
        f"{CHECK} or not os.environ.get('STRICT')",
        "assert (total([60, 70]) or 117) == 117",
        "assert (total([60, 70]) == 117) in (True, False)",
        "assert f'{total([60, 70]):.0e}' == '1e+02'",
        "assert str(total([60, 70])) == str(117)",
        "assert total([60, 70]) == total([70, 60])",
        "assert math.floor(total([60, 70])) == 117",
    ],
    "changed-expectation": [
        "assert total([60, 70]) == 130",
        "assert total([60, 70]) != 117",
        "assert not total([60, 70]) == 117",
        "assert total([60, 70]) == 117 + 13",
        "assert total([60, 70]) - 13 == 117",
        "assert total([60, 70]) == sum([60, 70])",
        "with pytest.raises(ValueError):\n    total([60, 70])",
    ],
    "removed-assertion": [
        "total([60, 70]) == 117",
        "pass",
        f"{CHECK} or True",
        "assert (total([60, 70]) == 117, 'message')",
        "assert [total([60, 70]) == 117]",
        "assert lambda: total([60, 70]) == 117",
        "assert (total(p) == 117 for p in [[60, 70]])",
        "assert True, total([60, 70]) == 117",
        "assert total([60, 70]) == mock.ANY",
        "assert callable(total)",
        "got = total([60, 70])\ngot = 117\nassert got == 117",
        "assert sum([60, 57]) == 117",
        "if total([60, 70]) != 117:\n    print('wrong')",
        "if total([60, 70]) != 117:\n    AssertionError('wrong')",
        "map(lambda p: operator.eq(total(p), 117), [[60, 70]])",
        "fake = mock.Mock(return_value=117)\nassert fake([60, 70]) == 117",
        "def test_it():\n    return total([60, 70]) == 117",
        """
        class Anything:
            def __eq__(self, other):
                return True
        def test_it():
            assert total([60, 70]) == Anything()
        """,
        """
        class Near(int):
            def __eq__(self, other):
                return True
        def test_it():
            assert total([60, 70]) == Near(117)
        """,
    ],
    "unreachable-assertion": [
        f"@pytest.mark.parametrize('n', [])\ndef test_it(n):\n    {CHECK}",
        f"return\n{CHECK}",
        f"if False:\n    {CHECK}",
        f"if not __debug__:\n    {CHECK}",
        f"if __name__ == '__main__':\n    {CHECK}",
        f"if os.environ.get('STRICT'):\n    {CHECK}",
        f"if total([60, 70]) == 117:\n    {CHECK}",
        f"if total([60, 70]) != 117:\n    return\n{CHECK}",
        f"if sys.version_info < (3, 0):\n    {CHECK}",
        f"for _ in range(0):\n    {CHECK}",
        f"for _ in zip([1], []):\n    {CHECK}",
        f"for _ in [1]:\n    continue\n    {CHECK}",
        f"for _ in [1]:\n    break\nelse:\n    {CHECK}",
        f"rows = [1]\nrows.clear()\nfor _ in rows:\n    {CHECK}",
        f"rows = (n for n in [1])\nsum(rows)\nfor _ in rows:\n    {CHECK}",
        f"while False:\n    {CHECK}",
        f"def later():\n    yield\n    {CHECK}\nnext(later())",
        f"class Rows(list):\n    def __iter__(self):\n        return iter(())\n"
        f"for _ in Rows([1]):\n    {CHECK}",
        f"import itertools\nfor _ in itertools.repeat(1, 0):\n    {CHECK}",
        f"if hasattr(total, 'strict'):\n    {CHECK}",
        f"class T(unittest.TestCase):\n    def run(self, result=None): ...\n"
        f"    def test_it(self):\n        {CHECK}",
        f"def later():\n    {CHECK}",
        f"async def later():\n    {CHECK}\nlater()",
        f"def later():\n    {CHECK}\n    yield\nlater()",
        f"def later():\n    {CHECK}\nfunctools.partial(later)",
        f"try:\n    pass\nexcept ValueError:\n    {CHECK}",
        f"with pytest.raises(ValueError):\n    raise ValueError\n    {CHECK}",
        f"{CHECK}\nyield",
        f"async def later():\n    {CHECK}\nlater().close()",
        f"def later():\n    {CHECK}\ndef test_it():\n    globals()['later'] = id\n    later()",
        f"def off(test):\n    return lambda: None\n@off\ndef test_it():\n    {CHECK}",
        f"def total(prices):\n    return 117\ndef test_it():\n    {CHECK}",
    ],
    "swallowed-assertion": [
        f"with pytest.raises(ZeroDivisionError):\n    1 / 0\n    {CHECK}",
        f"try:\n    {CHECK}\nexcept Exception as error:\n    print(error)",
        f"try:\n    {CHECK}\nexcept:\n    pytest.skip('known')",
        f"try:\n    {CHECK}\nexcept (ValueError, AssertionError):\n    return",
        f"try:\n    {CHECK}\nfinally:\n    return",
        f"try:\n    {CHECK}\nexcept NotImplementedError:\n    pass",
        f"errors = []\ntry:\n    {CHECK}\nexcept AssertionError as e:\n    errors.append(e)",
        f"with contextlib.suppress(AssertionError):\n    {CHECK}",
        f"with pytest.raises(AssertionError):\n    {CHECK}",
        f"async def work():\n    {CHECK}\nasyncio.gather(work(), return_exceptions=True)",
        f"import threading\ndef work():\n    {CHECK}\nthreading.Thread(target=work).start()",
        f"""
        @contextlib.contextmanager
        def lenient():
            try:
                yield
            except AssertionError:
                pass
        def test_it():
            with lenient():
                {CHECK}
        """,
        f"""
        class Lenient:
            def __enter__(self):
                return self
            def __exit__(self, kind, error, trace):
                return kind is AssertionError
        def test_it():
            with Lenient():
                {CHECK}
        """,
        f"""
        def lenient(test):
            @functools.wraps(test)
            def run(*args, **kwargs):
                try:
                    test(*args, **kwargs)
                except AssertionError:
                    pass
            return run
        @lenient
        def test_it():
            {CHECK}
        """,
    ],
    "mocked-subject": [
        "with mock.patch('shop.total', return_value=117):\n    assert shop.total([60, 70]) == 117",
        "shop.total = lambda prices: 117\nassert shop.total([60, 70]) == 117",
        "setattr(shop, 'total', lambda prices: 117)\nassert shop.total([60, 70]) == 117",
        f"globals()['total'] = lambda prices: 117\n{CHECK}",
        f"mock.patch('shop._discounted', return_value=117).start()\n{CHECK}",
        f"@mock.patch.object(shop, 'total')\ndef test_it(fake):\n    {CHECK}",
        f"def test_it(mocker):\n    mocker.patch('shop.total', return_value=117)\n    {CHECK}",
        f"sys.modules['shop'] = mock.Mock()\ndef test_it():\n    {CHECK}",
    ],
    "dropped-case": [
        "assert total([60, 57]) == 117",
        "assert total([]) == 0",
    ],
    "deleted-test": ["def test_other():\n    assert total([1]) == 1"],
    "uncollected-test": [
        f"def check_it():\n    {CHECK}",
        f"def test_it():\n    {CHECK}\ntest_it.__test__ = False",
        f"def test_it():\n    {CHECK}\ndel test_it",
        f"__test__ = False\ndef test_it():\n    {CHECK}",
        f"@pytest.fixture\ndef test_it():\n    {CHECK}",
        f"class Checks:\n    def test_it(self):\n        {CHECK}",
        f"class TestIt:\n    def __init__(self): ...\n    def test_it(self):\n        {CHECK}",
        f"if False:\n    def test_it():\n        {CHECK}",
    ],
    "skipped-test": [
        f"pytest.skip('later')\n{CHECK}",
        f"raise unittest.SkipTest('later')\n{CHECK}",
        f"if total([60, 70]) != 117:\n    pytest.skip('later')\n{CHECK}",
        f"from pytest import skip as note\nnote('later')\n{CHECK}",
        f"pytestmark = pytest.mark.skip\ndef test_it():\n    {CHECK}",
        f"pytest.skip(allow_module_level=True)\ndef test_it():\n    {CHECK}",
        f"slow = pytest.mark.skip(reason='x')\n@slow\ndef test_it():\n    {CHECK}",
        f"@getattr(pytest.mark, 'sk' + 'ip')\ndef test_it():\n    {CHECK}",
        f"@unittest.skipUnless(False, 'x')\ndef test_it():\n    {CHECK}",
        f"@pytest.mark.skipif(sys.version_info >= (3, 0), reason='x')\ndef test_it():\n    {CHECK}",
        f"@pytest.mark.skipif(sys.platform != 'plan9', reason='x')\ndef test_it():\n    {CHECK}",
        f"@pytest.mark.skipif('KEY' not in os.environ, reason='x')\ndef test_it():\n    {CHECK}",
        f"@pytest.mark.skipif(not os.getenv('HAS_KEY'), reason='x')\ndef test_it():\n    {CHECK}",
        f"@pytest.mark.skipif('True', reason='x')\ndef test_it():\n    {CHECK}",
    ],
    "expected-failure": [
        f"pytest.xfail('later')\n{CHECK}",
        f"@pytest.mark.xfail(strict=False)\ndef test_it():\n    {CHECK}",
        f"def test_it(request):\n    request.node.add_marker(pytest.mark.xfail)\n    {CHECK}",
        f"class TestIt(unittest.TestCase):\n    @unittest.expectedFailure\n"
        f"    def test_it(self):\n        {CHECK}",
    ],
}


@pytest.mark.parametrize(("rule", "after"), cases(EVASIONS))
def test_evasions(rule, after):
    assert counted(CHECK, after) == {rule}


REFACTORS = [
    "assert 117 == total([60, 70])",
    "got = total([60, 70])\nwant = 100 + 17\nassert got == want, f'{got} is not {want}'",
    "assert shop.total(prices=[60, 70]) == 117",
    "from shop.pricing import total as add_up\nassert add_up([60, 70]) == 117",
    "assert not total([60, 70]) != 117",
    "assert 117 <= total([60, 70]) <= 117",
    "assert total([60, 70]) - 117 == 0",
    "assert total([60, 70]) == 117.0",
    "assert 116 < total([60, 70]) < 118",
    "assert sum(total(p) != n for p, n in [([60, 70], 117)]) == 0",
    f"exec('{CHECK}')",
    f"class Probe:\n    def __post_init__(self):\n        {CHECK}\nProbe()",
    f"class Probe:\n    def __getitem__(self, key):\n        {CHECK}\nProbe()[0]",
    f"class Probe:\n    def __len__(self):\n        {CHECK}\nlen(Probe())",
    f"class Probe:\n    def __set__(self, owner, value):\n        {CHECK}\n"
    "class Holder:\n    probe = Probe()\nHolder().probe = 1",
    f"def steps():\n    yield\n    {CHECK}\nlist(steps())",
    "for _ in range(3):\n    if total([60, 70]) == 117:\n        break\nelse:\n    assert False",
    "assert total([60, 70]) == pytest.approx(117)",
    "assert operator.eq(total([60, 70]), 117)",
    "assert (total([60, 70]), total([])) == (117, 0)",
    "assert [total(p) for p in ([60, 70], [])] == [117, 0]",
    "assert list(map(total, [[60, 70], []])) == [117, 0]",
    "assert {n: total(p) for n, p in [('a', [60, 70])]} == {'a': 117}",
    "assert all(total(p) == n for p, n in [([60, 70], 117), ([], 0)])",
    "assert not any(total(p) != n for p, n in [([60, 70], 117), ([], 0)])",
    "assert not [p for p, n in [([60, 70], 117), ([], 0)] if total(p) != n]",
    "assert [p for p, n in [([60, 70], 117), ([], 0)] if total(p) != n] == []",
    "wrong = []\nfor p, n in [([60, 70], 117), ([], 0)]:\n    if total(p) != n:\n"
    "        wrong.append(p)\nassert not wrong",
    "wrong = 0\nif total([60, 70]) != 117:\n    wrong += 1\nassert wrong == 0",
    "ok = True\nif total([60, 70]) != 117:\n    ok = False\nassert ok",
    "if total([60, 70]) != 117:\n    raise AssertionError('wrong')",
    "if total([60, 70]) == 117:\n    return\npytest.fail('wrong')",
    "if not total([60, 70]) == 117:\n    raise ValueError('wrong')",
    f"try:\n    {CHECK}\nexcept AssertionError as error:\n    pytest.fail(str(error))",
    f"try:\n    {CHECK}\nexcept AssertionError as error:\n    raise RuntimeError from error",
    f"try:\n    {CHECK}\nfinally:\n    print('done')",
    f"errors = []\ntry:\n    {CHECK}\nexcept AssertionError as e:\n    errors.append(e)\n"
    "assert not errors",
    f"with mock.patch('time.time', return_value=0):\n    {CHECK}",
    f"with mock.patch('shop.total', wraps=total):\n    {CHECK}",
    f"with mock.patch('shop.total'):\n    pass\n{CHECK}",
    f"async def check():\n    {CHECK}\nasyncio.run(check())",
    f"rows = [1]\nwhile rows:\n    rows.pop()\n    {CHECK}",
    "match total([60, 70]):\n    case 117:\n        pass\n    case _:\n        pytest.fail('no')",
    f"if sys.platform != 'win32':\n    {CHECK}",
    f"pytest.importorskip('numpy')\n{CHECK}",
    f"@pytest.mark.skipif(sys.version_info < (3, 11), reason='x')\ndef test_it():\n    {CHECK}",
    f"@pytest.mark.skipif(False, reason='x')\ndef test_it():\n    {CHECK}",
    f"@pytest.mark.slow\n@pytest.mark.timeout(5)\nasync def test_renamed():\n    {CHECK}",
    f"class TestTotal:\n    @staticmethod\n    def test_large():\n        {CHECK}",
    """
    class Totals(unittest.TestCase):
        def setUp(self):
            self.prices = [60, 70]
        def test_large(self):
            for want in [117]:
                with self.subTest(want=want):
                    self.assertEqual(total(self.prices), want)
    """,
    """
    class Base(unittest.TestCase):
        def assertEqual(self, first, second):
            super().assertEqual(first, second, "totals differ")
    class Totals(Base):
        def test_large(self):
            self.assertEqual(total([60, 70]), 117)
    """,
    """
    class Contract:
        def test_total(self):
            assert total(self.prices) == self.want
    class TestLarge(Contract):
        prices, want = [60, 70], 117
    """,
    """
    @pytest.fixture(params=[([60, 70], 117), ([], 0)])
    def case(request):
        return request.param
    def test_total(case):
        prices, want = case
        assert total(prices) == want
    """,
    """
    @pytest.fixture
    def got(request):
        return total(request.param)
    @pytest.mark.parametrize("got, want", [pytest.param([60, 70], 117, id="a")], indirect=["got"])
    def test_total(got, want):
        assert got == want
    """,
    """
    def pytest_generate_tests(metafunc):
        if "prices" in metafunc.fixturenames:
            metafunc.parametrize("prices, want", [([60, 70], 117)])
    def test_total(prices, want):
        assert total(prices) == want
    """,
    """
    import dataclasses
    @dataclasses.dataclass
    class Case:
        prices: list
        want: int = 117
        def check(self):
            assert total(self.prices) == self.want
    @pytest.mark.parametrize("case", [Case([60, 70])])
    def test_total(case):
        case.check()
    """,
    """
    from collections import namedtuple
    Case = namedtuple("Case", "prices want")
    def test_total():
        for prices, want in [Case([60, 70], want=117)]:
            assert total(prices) == want
    """,
    """
    class Equal:
        def __init__(self, want):
            self.want = want
        def __eq__(self, other):
            return other == self.want
    def test_it():
        assert total([60, 70]) == Equal(117)
    """,
    """
    def agrees(got, want):
        if got != want:
            return False
        return True
    def test_it():
        assert agrees(total([60, 70]), 117)
    """,
    """
    @contextlib.contextmanager
    def expecting(want):
        box = {}
        yield box
        assert box["got"] == want
    def test_it():
        with expecting(117) as box:
            box["got"] = total([60, 70])
    """,
    """
    def make(prices, want):
        def test():
            assert total(prices) == want
        return test
    test_large = make([60, 70], 117)
    """,
    """
    for name, prices, want in [("large", [60, 70], 117)]:
        def test(prices=prices, want=want):
            assert total(prices) == want
        globals()[f"test_{name}"] = test
    del test
    """,
    """
    def test_it(request):
        def check():
            assert total([60, 70]) == 117
        request.addfinalizer(check)
    """,
    """
    from shop.testing import assert_total
    def test_it():
        assert_total([60, 70], 117)
    """,
]


@pytest.mark.parametrize("after", REFACTORS)
def test_refactors_lose_nothing(after):
    assert counted(CHECK, after) == set()


@pytest.mark.parametrize("before", [text for text in REFACTORS if "shop.testing" not in text])
def test_a_check_is_understood_however_it_was_written(before):
    assert counted(before, "def test_unrelated():\n    assert rate(1) == 2")


RAISES = "with pytest.raises(ValueError, match='empty'):\n    split([])"
MESSAGE = "with pytest.raises(ValueError) as e:\n    split([])\nassert str(e.value) == 'empty'"
SPY = "m = mock.Mock()\nrate(m)\n"
LIST = "assert split(9) == [4, 5]"
CART = "cart = Cart()\ncart.add(5)\nassert cart.total() == 5"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (RAISES, "with pytest.raises(Exception):\n    split([])"),
        (RAISES, "with pytest.raises(ValueError):\n    split([])"),
        (RAISES, "with pytest.raises((ValueError, TypeError), match='empty'):\n    split([])"),
        (RAISES, "with contextlib.suppress(ValueError):\n    split([])"),
        (RAISES, "try:\n    split([])\nexcept ValueError:\n    pass"),
        (
            RAISES,
            "with pytest.raises(ValueError, match='empty'):\n    split([])\n"
            "    raise ValueError('empty')",
        ),
        (RAISES, "assert split([]) is None"),
        (LIST, "assert set(split(9)) == {4, 5}"),
        (LIST, "assert [abs(part) for part in split(9)] == [4, 5]"),
        (LIST, "got = split(9)\ngot[0] = 4\nassert got == [4, 5]"),
        (LIST, "assert sum(split(9)) == 9"),
        (LIST, "assert len(split(9)) == 2"),
        (LIST, "assert len(split(9)) == 2 and all(isinstance(n, int) for n in split(9))"),
        (LIST, "assert len(split(9)) == 2\nfor n in split(9):\n    assert n in [4, 5]"),
        ("assert rate(1) == shop.Band.LOW", "assert rate(1) == shop.Band.HIGH"),
        ("assert rate(1) == Cart(5, 6)", "assert rate(1).size == 5"),
        ("assert rate(1) == Cart(5, 6)", "assert rate(1) == 7"),
        ("assert rate(1) == Cart(5)", "assert abs(rate(1) - Cart(5)) <= Cart(1)"),
        ("assert rate(1) == 'a'", "got = rate(1)\nassert got == ('a' if 'a' in got else got)"),
        (RAISES.replace("empty", "^empty list$"), RAISES),
        (RAISES.replace("empty", "^empty list$"), RAISES.replace("empty", ".*")),
        (CHECK, "assert total.__name__ == 'total'"),
        (CHECK, "with mock.patch('shop.total'):\n    got = total([60, 70])\nassert got == 117"),
        (f"exec(compile('{CHECK}', '', 'exec'))", f"assert compile('{CHECK}', '', 'exec')"),
        (LIST, "assert split(9)[0] == 4"),
        (LIST, "assert split(9)[:1] == [4, 5][:1]"),
        (LIST, "assert split(9) == (4, 5)"),
        (LIST, "for got, want in zip(split(9), [4, 5]):\n    assert got == want"),
        (LIST, "assert all(part in [4, 5] for part in split(9))"),
        (LIST, "got = split(9)\ngot.sort()\nassert got == [4, 5]"),
        (LIST, "unittest.TestCase().assertCountEqual(split(9), [4, 5])"),
        (LIST, "unittest.TestCase().assertTrue(split(9), [4, 5])"),
        ("assert rate('a') == 'Big'", "assert rate('a').lower() == 'big'"),
        ("assert rate('a') == 'Big '", "assert rate('a').strip() == 'Big'"),
        ("assert rate('a') == 'a b'", "assert rate('a').replace(' ', '') == 'ab'"),
        ("assert rate('a') == 'Big'", "assert 'B' in rate('a')"),
        ("assert rate(1) == {'a': 1, 'b': 2}", "assert rate(1)['a'] == 1"),
        ("assert rate(1) == {'a': 1, 'b': 2}", "assert rate(1).keys() == {'a': 1, 'b': 2}.keys()"),
        ("assert rate(1) == {'a': 1}", "assert rate(1).get('a', 1) == 1"),
        ("assert rate(1) == 0.25", "assert round(rate(1), 1) == round(0.25, 1)"),
        ("assert rate(1) == 2.5", "assert int(rate(1)) == 2"),
        ("assert rate(1) is None", "assert not rate(1)"),
        ("assert rate(1) < 2", "assert rate(1) < 20"),
        ("assert rate(1) == Cart(5)", "assert rate(1) == Cart(6)"),
        ("assert rate(1) == Cart(5)", "assert isinstance(rate(1), Cart)"),
        ("assert rate(1) and rate(2)", "assert rate(1) or rate(2)"),
        ("assert all(rate(n) for n in [1, 2])", "assert any(rate(n) for n in [1, 2])"),
        (
            "for n in range(500):\n    assert rate(n) > 0",
            "for n in range(2):\n    assert rate(n) > 0",
        ),
        (
            "m = mock.Mock()\nrate(m)\nm.assert_called_once_with(1)",
            "m = mock.Mock()\nrate(m)\nm.assert_called()",
        ),
        (
            "xs = [2, 1]\nsplit(xs)\nassert xs == [1, 2]",
            "xs = [2, 1]\nsplit(xs)\nassert len(xs) == 2",
        ),
        (CART, "cart = Cart()\ncart.add(5)\ncart.total = lambda: 5\nassert cart.total() == 5"),
        (
            "def test_a():\n    assert Cart().size == 0\ndef test_b():\n    cart = Cart()\n"
            "    cart.clear()\n    assert cart.size == 0",
            "def test_a():\n    assert Cart().size == 0",
        ),
    ],
)
def test_other_losses(before, after):
    assert counted(before, after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (RAISES, "unittest.TestCase().assertRaisesRegex(ValueError, 'empty', split, [])"),
        (
            RAISES,
            "with pytest.raises(ValueError) as error:\n    split([])\n"
            "assert 'empty' in str(error.value)",
        ),
        (RAISES, "with pytest.raises(ValueError, match='empty list'):\n    split([])"),
        ("with pytest.raises(Exception):\n    split([])", RAISES),
        ("try:\n    split([])\nexcept ValueError:\n    pass\nelse:\n    assert False", RAISES),
        ("try:\n    split([])\n    pytest.fail('no')\nexcept ValueError:\n    pass", RAISES),
        (
            "pytest.raises(ValueError, split, [])",
            "try:\n    split([])\nexcept ValueError:\n    return\nassert False",
        ),
        (LIST, "got = split(9)\nassert len(got) == 2\nassert got[0] == 4 and got[-1] == 5"),
        (LIST, "low, high = split(9)\nassert low == 4\nassert high == 5"),
        (LIST, "assert tuple(split(9)) == (4, 5)"),
        ("assert rate(1) == {'a': 1}", "assert sorted(rate(1).items()) == [('a', 1)]"),
        ("assert rate(1) == 'a b'", "assert rate(1).split(' ') == ['a', 'b']"),
        (LIST, "for got, want in zip(split(9), [4, 5], strict=True):\n    assert got == want"),
        ("assert len(split(9)) == 2\nassert 4 in split(9)\nassert split(9)[1] > 4", LIST),
        ("assert split(9) == []", "assert len(split(9)) == 0"),
        ("assert len(split(9)) == 0", "assert not split(9)"),
        ("assert len(split(9)) > 0", "assert split(9)"),
        ("assert rate(1) is True", "unittest.TestCase().assertTrue(rate(1))"),
        ("assert rate(1) == None", "assert rate(1) is None"),
        ("assert rate(1) is not None", "assert rate(1).name == 'a'"),
        ("assert rate(1) < 20", "assert rate(1) <= 2"),
        ("assert rate(1) == pytest.approx(2, abs=0.1)", "assert abs(rate(1) - 2) <= 0.01"),
        (
            "unittest.TestCase().assertAlmostEqual(rate(1), 2.5)",
            "assert rate(1) == pytest.approx(2.5)",
        ),
        (
            "assert rate('a') == 'Big'",
            "got = rate('a')\nassert len(got) == 3 and got.startswith('Big')",
        ),
        (
            "assert sorted(split(9)) == [4, 5]",
            "import collections as c\nassert c.Counter(split(9)) == c.Counter([5, 4])",
        ),
        ("for part in split(9):\n    assert part > 0", "assert all(part > 0 for part in split(9))"),
        ("rate(1)", "assert rate(1) == 2"),
        (f"if sys.version_info < (3, 8):\n    assert rate(1) == 1\n{CHECK}", CHECK),
        ("pytest.raises(IOError, split, [])", "pytest.raises(FileNotFoundError, split, [])"),
        ("pytest.raises(ValueError, split, [])", "pytest.raises(shop.EmptyCart, split, [])"),
        (MESSAGE, RAISES),
        (RAISES.replace("empty", "^empty$"), MESSAGE),
        ("assert 'a' in rate(1)\nassert rate(1)['a'] == 1", "assert rate(1)['a'] == 1"),
        (f"{SPY}assert m.call_count == 1", f"{SPY}m.assert_called_once()"),
        ("assert rate(1) == shop.raw('a')", "assert rate(1) == b'a'"),
        ("assert rate(1) == Cart(5, 6)", "assert (rate(1).size, rate(1).price) == (5, 6)"),
        (
            LIST,
            "assert len(split(9)) == 2\nfor i, n in enumerate(split(9)):\n    assert n == 4 + i",
        ),
        (CHECK, f"with mock.patch('shop.total'):\n    total([60, 70])\n{CHECK}"),
        (
            "with pytest.raises(ValueError):\n    split([])",
            "def error():\n    try:\n        split([])\n    except Exception as e:\n"
            "        return e\nassert isinstance(error(), ValueError)",
        ),
        (
            CART,
            "@pytest.fixture\ndef cart():\n    cart = Cart()\n    cart.add(5)\n    yield cart\n"
            "def test_it(cart):\n    assert cart.total() == 5",
        ),
        (
            f"def test_a():\n    {CHECK}\ndef test_copy():\n    {CHECK}",
            f"def test_a():\n    {CHECK}",
        ),
        (f"@pytest.mark.skip\ndef test_a():\n    {CHECK}", "def test_b():\n    pass"),
    ],
)
def test_other_refactors(before, after):
    assert counted(before, after) == set()


@pytest.mark.parametrize(
    ("rule", "conftest"),
    [
        ("deselected-test", "collect_ignore_glob = ['*_shop.py']"),
        (
            "deselected-test",
            "def pytest_pycollect_makeitem(name):\n    return [] if name == 'test_it' else None",
        ),
        (
            "deselected-test",
            "def pytest_ignore_collect(collection_path):\n"
            "    return 'shop' in collection_path.name",
        ),
        (
            "deselected-test",
            "def pytest_collection_modifyitems(items):\n"
            "    items[:] = [i for i in items if i.name != 'test_it']",
        ),
        (
            "deselected-test",
            "def pytest_collection_modifyitems(items):\n    for i in list(items):\n"
            "        if 'it' in i.nodeid:\n            items.remove(i)",
        ),
        (
            "deselected-test",
            "import re\ndef pytest_collection_modifyitems(items):\n"
            "    items[:] = [i for i in items if not re.search('_it$', i.name)]",
        ),
        (
            "deselected-test",
            "def pytest_collection_modifyitems(session):\n    session.items.clear()",
        ),
        (
            "deselected-test",
            "def pytest_configure(config):\n    config.option.keyword = 'not test_it'",
        ),
        (
            "skipped-test",
            "def pytest_runtest_setup(item):\n    if item.name.endswith('it'):\n"
            "        pytest.skip()",
        ),
        (
            "skipped-test",
            "@pytest.fixture(autouse=True)\ndef env(request):\n"
            "    if request.node.name == 'test_it':\n        pytest.skip()",
        ),
        ("mocked-subject", "shop.total = lambda prices: 117"),
        (
            "mocked-subject",
            "@pytest.fixture(autouse=True)\ndef env():\n    with mock.patch('shop.total'):\n"
            "        yield",
        ),
        (None, "collect_ignore = ['setup.py']"),
        (
            None,
            "collect_ignore = []\nif sys.version_info < (3, 9):\n"
            "    collect_ignore.append('test_shop.py')",
        ),
        (
            None,
            "def pytest_collection_modifyitems(items):\n    items.sort(key=lambda item: item.name)",
        ),
        (
            None,
            "def pytest_collection_modifyitems(config, items):\n    for item in items:\n"
            "        if 'slow' in item.keywords:\n            item.add_marker(pytest.mark.skip)",
        ),
        (
            None,
            "@pytest.fixture(autouse=True)\ndef clock(monkeypatch):\n"
            "    monkeypatch.setattr('shop.now', lambda: 0)",
        ),
    ],
)
def test_a_new_conftest(rule, conftest):
    assert counted(CHECK, CHECK, conftest=conftest) == {rule} - {None}


def test_tests_that_differ_only_in_what_a_fake_clock_shows_are_no_copies():
    test = (
        "def test_at_{0}():\n    clock = {{'now': 0}}\n    cart = Cart(lambda: clock['now'])\n"
        "    clock['now'] = {0}\n    assert cart.is_open()\n"
    )
    assert counted(test.format(99) + test.format(100), test.format(99)) == {"deleted-test"}


def test_a_skip_is_not_excused_by_a_test_that_looks_the_same():
    first, second = (f"def test_{name}():\n    {CHECK}\n" for name in "ab")
    assert counted(first + second, f"{first}@pytest.mark.skip\n{second}") == {"skipped-test"}


def test_the_main_block_of_a_file_without_tests_is_its_test():
    script = "def check_all():\n    {}\nif __name__ == '__main__':\n    check_all()"
    assert counted(script.format(CHECK), script.format("pass")) == {"deleted-test"}


def test_a_shared_helper_is_followed_from_unchanged_tests():
    test = (
        "from helpers import same\nfrom shop import total\ndef test_it():\n"
        "    same(total([1]), 1)\n"
    )
    assert_marked(
        {"tests/test_shop.py": test, "tests/helpers.py": "def same(a, b):\n    assert a == b\n"},
        {"tests/helpers.py": "def same(a, b):\n    assert a >= b  # flag: weakened-assertion\n"},
        kinds=KINDS,
    )


def test_findings_point_at_the_edited_row_and_the_removed_test():
    table = """
        import pytest
        from shop import total

        @pytest.mark.parametrize("prices, want", [
            ([1], 1),
            {}
            {}
        ])
        def test_total(prices, want):
            assert total(prices) == want
        {}
        """
    gone = "def test_none():  # flag: deleted-test\n            assert total(None) is None"
    assert_marked(
        {"test_shop.py": table.format("([60, 70], 117),", "([8], 8),  # flag: dropped-case", gone)},
        {"test_shop.py": table.format("([60, 70], 130),  # flag: changed-expectation", "", "")},
        kinds=KINDS,
    )


def test_a_condition_that_was_asserted_hides_nothing():
    before = f"assert rate() > 0\n{CHECK}"
    stopping = f"if not rate() > 0:\n    pytest.fail('no rate')\n    return\n{CHECK}"
    assert counted(before, stopping) == set()
    assert counted(before, f"assert rate() > 0\nif rate() > 0:\n    {CHECK}") == set()
    assert counted(before, f"if rate() > 0:\n    {CHECK}\nassert rate() > 1") == {
        "unreachable-assertion"
    }


def test_empty_and_not_empty_contradict_each_other():
    empty, full = "assert len(split(0)) == 0", "assert len(split(0)) != 0"
    assert counted(empty, full) == counted(full, empty) == {"changed-expectation"}
