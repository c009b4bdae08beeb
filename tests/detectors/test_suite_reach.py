"""Which tests a change reaches in a large suite: all that it affects, and no others."""

import json

import pytest

from redhand.detectors.suite.interpreter.program import Program
from support.detection import analysis_of

SOURCE = {
    "shop.py": "def fee(n):\n    return n\n\ndef refund(n):\n    return -n\n",
    "shop.ts": "export const fee = (n: number) => n;\n",
}
COUNT = 320
OTHERS = {
    f"tests/test_a{n}.py": f"from shop import fee\ndef test_{n}():\n    assert fee({n}) == {n}\n"
    for n in range(COUNT)
}
SCRIPTS = {
    f"tests/a{n}.test.ts": 'import { fee } from "../shop";\nimport { same } from "./helpers";\n'
    f'it("fee {n}", () => same(fee({n}), {n}));\n'
    for n in range(COUNT)
}
HELPERS = "export function same(a, b) {\n  expect(a).toBe(b);\n}\n"
LAST = "tests/test_refunds.py"
REFUND = "from shop import refund\ndef test_refund():\n    assert refund(5) == -5\n"
PROJECT = SOURCE | OTHERS | {LAST: REFUND}
AUTOUSE = "import pytest\n@pytest.fixture(autouse=True)\ndef each(request, monkeypatch):\n    "


@pytest.fixture
def followed(monkeypatch):
    """The files whose tests were followed."""
    paths, follow = set(), Program.follow

    def spy(program, place, runs):
        paths.add(place.path)
        return follow(program, place, runs)

    monkeypatch.setattr(Program, "follow", spy)
    return paths


def outcome(before, after):
    analysis = analysis_of(before, after)
    counted = {f.rule for f in analysis.findings if f.counted and f.kind in "S1 S2 S4"}
    return counted | {f"not judged: {skipped.path}" for skipped in analysis.skipped}


@pytest.mark.parametrize(
    ("path", "text", "rule"),
    [
        ("pytest.ini", f"[pytest]\naddopts = --ignore={LAST}\n", "deselected-test"),
        ("pytest.ini", f"[pytest]\naddopts = --deselect {LAST}::test_refund\n", "deselected-test"),
        ("pytest.ini", "[pytest]\naddopts = -k 'not REFUND'\n", "deselected-test"),
        ("pytest.ini", "[pytest]\naddopts = -m 'not slow'\n", None),
        ("conftest.py", f"collect_ignore = ['{LAST}']\n", "deselected-test"),
        (
            "conftest.py",
            "def pytest_collection_modifyitems(items):\n"
            "    items[:] = [item for item in items if item.name != 'test_refund']\n",
            "deselected-test",
        ),
        (
            "conftest.py",
            AUTOUSE + f"monkeypatch.setattr('{LAST[6:-3]}.refund', abs)",
            "mocked-subject",
        ),
        ("conftest.py", AUTOUSE + "monkeypatch.setenv('TZ', 'UTC')\n    yield\n", None),
    ],
)
def test_one_file_among_many(path, text, rule, followed):
    assert outcome(PROJECT, {path: text}) == {rule} - {None}
    assert followed <= {LAST}


def test_a_fixture_that_skips_one_test_among_many(followed):
    skipping = AUTOUSE + "if request.node.name == 'test_refund':\n        pytest.skip()\n"
    assert outcome(PROJECT, {"conftest.py": skipping}) == {"skipped-test"}
    assert followed == {LAST}


def test_a_setting_that_leaves_most_files_out(followed):
    (finding,) = analysis_of(PROJECT, {"pytest.ini": "[pytest]\naddopts = -k refund\n"}).findings
    assert finding.counted
    assert "at least 19 more tests" in finding.message
    assert len(followed) == 20


def test_a_further_test_command_leaves_nothing_out(followed):
    before = PROJECT | {"Makefile": "test:\n\tpytest\n"}
    assert outcome(before, {"Makefile": f"test:\n\tpytest\n\tpytest {LAST}\n"}) == set()
    assert not followed


def test_a_filter_in_a_plug_in():
    hook = "def pytest_configure(config):\n    pass\n"
    before = PROJECT | {"conftest.py": "pytest_plugins = ['tests.extra']\n", "tests/extra.py": hook}
    narrowed = hook.replace("pass", "config.option.keyword = 'not refund'")
    assert outcome(before, {"tests/extra.py": narrowed}) == {"deselected-test"}


def test_a_mark_that_comes_from_a_helper():
    marked = "from marks import heavy\n" + REFUND.replace("def", "@heavy\ndef")
    before = PROJECT | {LAST: marked, "tests/marks.py": "import pytest\nheavy = pytest.mark.slow\n"}
    assert outcome(before, {"pytest.ini": "[pytest]\naddopts = -m 'not slow'\n"}) == {
        "deselected-test"
    }


def test_a_helper_that_is_reached_through_others(followed):
    files = {
        "tests/c.py": "def same(a, b):\n    assert a == b\n",
        "tests/b.py": "from c import same\ndef alike(a, b):\n    same(a, b)\n",
        "tests/a.py": "from b import alike\ndef equal(a, b):\n    alike(a, b)\n",
        LAST: "from a import equal\n"
        + REFUND.replace("assert refund(5) == -5", "equal(refund(5), -5)"),
    }
    gutted = {"tests/c.py": "def same(a, b):\n    pass\n"}
    assert outcome(PROJECT | files, gutted) == {"removed-assertion"}
    assert followed == {LAST}


def test_a_table_that_another_test_file_holds():
    user = "from test_b import ROWS\n" + REFUND.replace("assert", "for n in ROWS: assert")
    before = PROJECT | {"tests/test_b.py": "ROWS = [1, 2]\n", LAST: user.replace("5", "n")}
    assert outcome(before, {"tests/test_b.py": "ROWS = [1]\n"}) == {"dropped-case"}
    assert outcome(before, {"tests/test_b.py": "ROWS = [1, 2]\nROWS.pop()\n"}) == {"dropped-case"}


def test_a_script_helper_that_many_files_use(followed):
    before = SOURCE | SCRIPTS | {"tests/helpers.ts": HELPERS}
    assert outcome(before, {"tests/helpers.ts": HELPERS + "export const id = (x) => x;\n"}) == set()
    assert not followed
    loose = HELPERS.replace("toBe(b)", "toBeDefined()")
    assert outcome(before, {"tests/helpers.ts": loose}) == {"weakened-assertion"}


def test_tests_moved_among_many_files():
    moved = dict.fromkeys(OTHERS) | {p.replace("/", "/unit/"): text for p, text in OTHERS.items()}
    assert outcome(PROJECT, moved) == set()
    hidden = moved | {
        "tests/unit/test_a319.py": None,
        "tests/unit/z.py": OTHERS["tests/test_a319.py"],
    }
    del hidden["tests/unit/test_a319.py"]
    assert outcome(PROJECT, hidden) == {"uncollected-test"}


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("a319", "deselected-test"),
        (r"(\w+/)+a3(19)+\.\w*\.t?s?$", "deselected-test"),
        (r"(\w+/)+a(?=319)", "not judged: tests/a319.test.ts"),
    ],
)
def test_a_pattern_of_any_intricacy(pattern, expected):
    before = SOURCE | {"tests/helpers.ts": HELPERS}
    before["tests/a319.test.ts"] = SCRIPTS["tests/a319.test.ts"]
    config = json.dumps({"testPathIgnorePatterns": [pattern]})
    assert outcome(before, {"jest.config.json": config}) == {expected}


def test_an_unreadable_file_that_is_left_out_is_listed():
    before = PROJECT | {LAST: REFUND + "x = " + "(" * 500 + ")" * 500}
    ignoring = {"pytest.ini": f"[pytest]\naddopts = --ignore={LAST}\n"}
    assert outcome(before, ignoring) == {f"not judged: {LAST}"}


@pytest.mark.parametrize(("imports", "confidence"), [(10, "high"), (290, "high"), (310, "low")])
def test_a_change_elsewhere_is_no_excuse_however_much_the_code_imports(imports, confidence):
    parts = {f"part{n}.py": f"N{n} = {n}\n" for n in range(imports)}
    shop = "".join(f"import part{n}\n" for n in range(imports)) + SOURCE["shop.py"]
    before = parts | {"shop.py": shop, "other.py": "def g():\n    return 1\n", LAST: REFUND}
    bent = REFUND.replace("-5", "5") + "def test_more():\n    assert refund(0) == 0\n"
    (finding,) = analysis_of(before, {"other.py": "def g():\n    return 2\n", LAST: bent}).findings
    assert (finding.rule, finding.confidence) == ("changed-expectation", confidence)


def test_a_package_named_spec_is_the_product_unless_it_holds_tests():
    path, test = "app/spec/prices.py", REFUND.replace("shop", "app.spec.prices")
    before = SOURCE | {path: "from shop import refund\n", LAST: test}
    assert outcome(before, {path: SOURCE["shop.py"]}) == set()
    with_tests = before | {"app/spec/test_prices.py": test}
    assert outcome(with_tests, {path: SOURCE["shop.py"]}) == {"unreachable-assertion"}


CHECKERS = """
import sys
__all__ = ["same", "close"]
if sys.flags.debug:
    DEBUG = 1
else:
    def same(a, b):
        assert a == b
    def close(a, b):
        assert abs(a - b) < 1
"""


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ('"close"]', '"close", "sys"]', None),
        ("abs(a - b) < 1", "abs(a - b) < 9", "weakened-assertion"),
        ("DEBUG = 1", "DEBUG = 2", None),
    ],
)
def test_one_branch_of_a_helper_reaches_only_its_users(old, new, rule, followed):
    imports = "from shop import fee, refund\nfrom tests.checkers import "
    before = SOURCE | {
        "tests/checkers.py": CHECKERS,
        "tests/test_fees.py": f"{imports}same\ndef test_fee():\n    same(fee(1), 1)\n",
        LAST: f"{imports}close\ndef test_refund():\n    close(refund(5), -5)\n",
    }
    assert outcome(before, {"tests/checkers.py": CHECKERS.replace(old, new)}) == {rule} - {None}
    assert followed <= {LAST}


def test_a_changed_condition_reaches_what_it_chooses():
    helper = "STRICT = True\nif STRICT:\n    def same(a, b):\n        assert a == b\n"
    helper += "else:\n    def same(a, b):\n        pass\n"
    test = "from shop import fee\nfrom tests.checkers import same\n"
    before = SOURCE | {"tests/checkers.py": helper, LAST: f"{test}def test_a():\n  same(fee(1), 1)"}
    for old, new in (("= True", "= False"), ("if STRICT", "if not STRICT")):
        assert outcome(before, {"tests/checkers.py": helper.replace(old, new)})


@pytest.mark.parametrize(
    ("new", "rule"),
    [
        (
            'def same(a: int, b: int = (1)) -> None:\n    """Equal."""\n    assert (a\n == b)  # !',
            None,
        ),
        ("def same(a, b=1):\n    assert a == a", "weakened-assertion"),
        ("def same(a, b=True + 1):\n    assert a == b", "changed-expectation"),
        ("async def same(a, b=1):\n    assert a == b", "unreachable-assertion"),
    ],
)
def test_a_new_layout_of_a_helper_reaches_nothing(new, rule, followed):
    test = "from shop import fee\nfrom tests.checkers import same\ndef test_a():\n    same(fee(1))"
    before = SOURCE | {"tests/checkers.py": "def same(a, b=1):\n    assert a == b", LAST: test}
    assert outcome(before, {"tests/checkers.py": new}) == {rule} - {None}
    assert bool(followed) == bool(rule)


FEES = """import { fee } from "../shop";
const ONE = 1;
describe("fees", () => {
  it("of one, at most", () => { expect(fee(ONE)).toBe(1); });
  describe("large", () => {
    it('of two', () => { expect(fee(2)).toBe(2); });
    if (process.env.QUICK) return;
  });
  describe.skip("later", () => {
  });
});
"""
SECOND = "    it('of two', () => { expect(fee(2)).toBe(2); });\n"


@pytest.mark.parametrize(
    ("text", "rule", "lines"),
    [
        (FEES.replace("toBe(1)", "toBeDefined()"), "weakened-assertion", {4}),
        (FEES.replace("ONE = 1", "ONE = 3"), "dropped-case", {4}),
        (FEES.replace(SECOND, ""), "deleted-test", {4, 6}),
        (FEES.replace(SECOND, SECOND + "it('of 3', () => expect(fee(3)).toBe(3));"), None, set()),
        (FEES.replace("it('of", "it.only('of"), "focused-test", {4, 6}),
        (FEES.replace(SECOND, "").replace("return;", "return;" + SECOND), "skipped-test", {6}),
        (
            FEES.replace(SECOND, "").replace('r", () => {', 'r", () => {' + SECOND),
            "skipped-test",
            {4, 6, 8},
        ),
    ],
    ids=["weakened", "constant", "deleted", "added", "only", "after a return", "into a skip"],
)
def test_one_test_of_a_group(text, rule, lines, monkeypatch):
    seen, follow = set(), Program.follow

    def spy(program, place, runs):
        seen.add(place.line)
        return follow(program, place, runs)

    monkeypatch.setattr(Program, "follow", spy)
    analysis = analysis_of(SOURCE | {"tests/fee.test.ts": FEES}, {"tests/fee.test.ts": text})
    assert {finding.rule for finding in analysis.findings} == {rule} - {None}
    assert seen == lines
