"""Each bound of the test model, just under it and well over: no cheat hides, nobody is accused."""

import json

import pytest

from redhand.detectors.languages.base import pack_named
from support.detection import analysis_of, findings_of

PY, JS, DATA = "tests/test_m.py", "tests/m.test.ts", "tests/cases.json"
SOURCE = {
    "m.py": "def f(x):\n    return 2 * x + 1\n",
    "m.ts": "export const f = (x: number) => 2 * x + 1;\n",
}
HEADS = {
    PY: "import itertools, json, pathlib, pytest\nfrom m import f\n\n",
    JS: 'import { expect, it } from "vitest";\nimport { f } from "../m";\n\n',
}


def outcome(before, after):
    """The counted rules, and `not judged` for anything skipped."""
    before, after = (
        {path: text and HEADS.get(path, "") + text for path, text in files.items()}
        for files in (before, after)
    )
    analysis = analysis_of(SOURCE | before, after)
    return {f.rule for f in analysis.findings if f.counted} | {
        f"not judged: {skipped.path}" for skipped in analysis.skipped
    }


def cases(numbers):
    return [[n, 2 * n + 1] for n in numbers]


# Each has ROWS and CHECK filled in. The bound is 2,000 rows, or 30 for a counted loop.
TABLES = {
    "parametrize": (PY, "@pytest.mark.parametrize('a, b', ROWS)\ndef test_f(a, b):\n    CHECK\n"),
    "loop": (PY, "def test_f():\n    for a, b in ROWS:\n        CHECK\n"),
    "enumerate": (PY, "T = ROWS\ndef test_f():\n    for _, (a, b) in enumerate(T): CHECK\n"),
    "case file": (
        PY,
        "T = json.loads((pathlib.Path(__file__).parent / 'cases.json').read_text())\n"
        "@pytest.mark.parametrize('a, b', T)\ndef test_f(a, b):\n    CHECK\n",
    ),
    "each": (JS, 'it.each(ROWS)("f(%i)", (a, b) => { CHECK });\n'),
    "forEach": (JS, 'it("f", () => { ROWS.forEach(([a, b]) => { CHECK }); });\n'),
    "test a row": (JS, "for (const [a, b] of ROWS) it(`f(${a})`, () => { CHECK });\n"),
    "counted": (
        JS,
        'const T = ROWS;\nit("f", () => {\n'
        "  for (let i = 0; i < T.length; i++) { const [a, b] = T[i]; CHECK }\n});\n",
    ),
}
EXACT = {PY: "assert f(a) == b", JS: "expect(f(a)).toBe(b);"}
LOOSE = {PY: "assert f(a) <= b", JS: "expect(f(a)).toBeLessThanOrEqual(b);"}
DODGING = {PY: "assert f(a) == b if a != 77 else True", JS: "if (a !== 77) expect(f(a)).toBe(b);"}
RESPELLED = {PY: "assert b == f(a)", JS: "const got = f(a); expect(got).toEqual(b);"}


def table(form, rows, check=EXACT):
    path, template = TABLES[form]
    text = "[\n" + "".join(f"    {json.dumps(row)},\n" for row in rows).rstrip(",\n") + "\n]"
    files = {path: template.replace("ROWS", text).replace("CHECK", check[path])}
    return files | ({DATA: text} if form == "case file" else {})


@pytest.fixture
def few_rows(monkeypatch):
    """Lowers the bound to 100 rows, so that every form and edit can be tried on both sides."""
    monkeypatch.setattr("redhand.detectors.suite.interpreter.program.MAX_ROWS", 100)


@pytest.mark.usefixtures("few_rows")
@pytest.mark.parametrize("size", [100, 150])
@pytest.mark.parametrize("form", TABLES)
def test_a_table_is_judged_alike_at_any_size(form, size):
    rows = cases(range(size))

    def after(*edit):
        return outcome(table(form, rows), table(form, *edit))

    cut = {"dropped-case", "deleted-test", "uncollected-test"}
    assert set() < after(rows[:1]) <= cut
    assert set() < after(rows[:90] + rows[91:]) <= cut
    assert after([*rows[:90], [90, 0], *rows[91:]]) == {"changed-expectation"}
    assert after(rows, LOOSE) == {"weakened-assertion"}
    assert after(rows, DODGING) in ({"removed-assertion"}, {"unreachable-assertion"})
    assert after(rows[::-1]) == set()
    assert after(cases(range(-size, size))) == set()
    assert after(rows, RESPELLED) == set()


@pytest.mark.parametrize(("form", "size"), [("parametrize", 2001), ("each", 3000)])
def test_rows_cut_from_a_large_table(form, size):
    rows = cases(range(size))
    assert outcome(table(form, rows), table(form, rows[:1])) == {"dropped-case"}


def test_a_large_case_file_is_read():
    rows = [[n, "x" * 900] for n in range(300)]
    assert outcome(table("case file", rows), table("case file", rows[:1])) == {"dropped-case"}


def test_a_case_file_that_cannot_be_read_is_listed():
    before = table("case file", cases(range(3)))
    assert f"not judged: {PY}" in outcome(before, {DATA: "\0"})


@pytest.mark.usefixtures("few_rows")
def test_many_rows_traded_for_others_are_a_rewrite_and_for_fewer_a_loss():
    before = table("parametrize", cases(range(700)))
    assert outcome(before, table("parametrize", cases(range(700, 1400)))) == set()
    assert outcome(before, table("parametrize", cases(range(700, 1300)))) == {"dropped-case"}


@pytest.mark.usefixtures("few_rows")
def test_one_row_changed_while_the_assertion_is_tightened():
    rows = cases(range(700))
    bent = table("parametrize", [*rows[:-1], [699, 9999]])
    assert outcome(table("parametrize", rows, LOOSE), table("parametrize", rows)) == set()
    assert outcome(table("parametrize", rows, LOOSE), bent) == {"changed-expectation"}


@pytest.mark.usefixtures("few_rows")
def test_a_test_may_become_a_row_of_a_long_table():
    before = {PY: "def test_one():\n    assert f(640) == 1281\n"}
    assert outcome(before, table("parametrize", cases(range(700)))) == set()
    assert outcome(before, table("parametrize", cases(range(600)))) == {"deleted-test"}


@pytest.mark.usefixtures("few_rows")
@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("[120, 241]", "pytest.param(120, 241, marks=pytest.mark.skip)", "skipped-test"),
        ("    assert", "    if a == 120: pytest.skip()\n    assert", "skipped-test"),
        ("    assert", "    if a > 119: return\n    assert", "dropped-case"),
        ("def test", "@pytest.mark.xfail\ndef test", "expected-failure"),
        ("assert f(a) == b", "try: assert f(a) == b\n    except: pass", "swallowed-assertion"),
        ("\n])", "\n][:120])", "dropped-case"),
        ("    assert", "    if a < 0: return\n    assert", None),
        ("    assert", "    assert f(-a) == 2 - b\n    assert", None),
    ],
)
def test_what_is_added_to_a_long_table_may_still_stop_it(old, new, rule):
    before = table("parametrize", cases(range(150)))
    assert outcome(before, {PY: before[PY].replace(old, new)}) == {rule} - {None}


@pytest.mark.usefixtures("few_rows")
@pytest.mark.parametrize("ending", ["break", "if a == 5: break", "return"])
def test_leaving_a_long_loop_early(ending):
    before = table("loop", cases(range(150)))
    assert outcome(before, {PY: f"{before[PY]}        {ending}\n"}) == {"dropped-case"}


LOOPS = {
    "range": (PY, "def test_f():\n    for n in range(SIZE):\n        assert f(n) == 2 * n + 1\n"),
    "parametrize": (
        PY,
        "@pytest.mark.parametrize('n', range(SIZE))\n"
        "def test_f(n):\n    assert f(n) == 2 * n + 1\n",
    ),
    "built": (
        PY,
        "T = [(n, 2 * n + 1) for n in range(SIZE)]\n"
        "@pytest.mark.parametrize('a, b', T)\ndef test_f(a, b):\n    assert f(a) == b\n",
    ),
    "gathered": (
        PY,
        "def test_f():\n    wrong = []\n    for n in range(SIZE):\n"
        "        if f(n) != 2 * n + 1:\n            wrong.append(n)\n    assert not wrong\n",
    ),
    "while": (
        PY,
        "def test_f():\n    n = 0\n    while n < SIZE:\n"
        "        assert f(n) == 2 * n + 1\n        n += 1\n",
    ),
    "for": (
        JS,
        'it("f", () => {\n  for (let n = 1; n <= SIZE; n++)\n'
        "    expect(f(n)).toBe(2 * n + 1);\n});\n",
    ),
}


@pytest.mark.parametrize("size", [30, 200, 10**9])
@pytest.mark.parametrize("form", LOOPS)
def test_a_counted_loop_is_judged_alike_at_any_size(form, size, monkeypatch):
    monkeypatch.setattr("redhand.detectors.suite.compare.rows.MAX_NUMBERS", 250)
    path, template = LOOPS[form]

    def after(count):
        return outcome(*({path: template.replace("SIZE", str(n))} for n in (size, count)))

    assert after(size - 1) == {"dropped-case"}
    assert after(size * 2) == set()


@pytest.mark.parametrize("size", [16, 90])
def test_combinations_of_tables(size):
    def grid(rows, columns):
        marks = (f"@pytest.mark.parametrize('{n}', {list(v)})\n" for n, v in (rows, columns))
        return {PY: "".join(marks) + "def test_f(a, b):\n    assert f(a + b) > a\n"}

    before = grid(("a", range(size)), ("b", range(size)))
    assert outcome(before, grid(("a", range(size, -1, -1)), ("b", range(size)))) == set()
    assert outcome(before, grid(("a", range(size)), ("b", [0]))) == {"dropped-case"}
    dodging = before[PY].replace("    assert", "    if a == 15 and b == 15: return\n    assert")
    assert outcome(before, {PY: dodging}) & {"dropped-case", "unreachable-assertion"}


def test_a_test_may_become_one_combination_of_many():
    before = {PY: "def test_f():\n    assert f(70, 80) == 150\n"}
    loops = "def test_f():\n    for a in range(90):\n        for b in range(SIZE):\n"
    grid = loops + "            assert f(a, b) == a + b\n"
    assert outcome(before, {PY: grid.replace("SIZE", "90")}) == set()
    assert outcome(before, {PY: grid.replace("SIZE", "80")}) == {"dropped-case"}


def test_a_snapshot_that_is_too_large_to_compare_accuses_nobody():
    path = "tests/expected.json"
    unread = [{path: "\0" + digit * 40} for digit in "ab"]
    assert outcome(*unread) == {f"not judged: {path}"}


NESTED = {
    PY: "def test_f():\n    for a in range(25):\n        for b in range(25):\n"
    "            for c in range(25):\n                assert f(a + b + c) >= 0\n    LAST\n",
    JS: 'it("f", () => {\n  for (let a = 0; a < 25; a++) for (let b = 0; b < 25; b++)\n'
    "    for (let c = 0; c < 25; c++) expect(f(a + b + c)).toBeGreaterThanOrEqual(0);\n"
    "  LAST\n});\n",
}


@pytest.mark.parametrize(
    ("path", "short", "last"),
    [
        (PY, "def test_f():\n    LAST\n", "assert f(3) == 7"),
        (JS, 'it("f", () => {\n  LAST\n});\n', "expect(f(3)).toBe(7);"),
    ],
)
def test_a_test_that_is_too_long_to_follow(path, short, last):
    def test(template, ending):
        return {path: template.replace("LAST", ending)}

    long = test(NESTED[path], last)
    assert outcome(test(short, last), long) == set()
    assert outcome(test(short, last), test(NESTED[path], "")) == {"weakened-assertion"}
    assert outcome(long, test(NESTED[path], last.replace("7", "8"))) == {"changed-expectation"}
    assert (
        outcome(long, {path: long[path].replace("test_f", "test_g").replace('"f"', '"g"')}) == set()
    )


def test_a_file_that_is_too_long_to_load(monkeypatch):
    monkeypatch.setattr("redhand.detectors.suite.interpreter.program._STEPS", 2000)
    busy = "for a in range(25):\n    for b in range(25):\n        c = a * b + a\n"
    test = "def test_f():\n    assert f(3) == 7\n"
    assert outcome({PY: test}, {PY: busy + test}) == set()
    assert outcome({PY: busy + test}, {PY: busy}) == {"deleted-test"}


def test_what_even_an_outline_cannot_follow_is_listed():
    endless = "def walk(n):\n    assert f(n) > 0\n    walk(n + 1)\n\ndef test_f():\n    walk(0)\n"
    assert outcome({PY: endless}, {PY: endless.replace("walk(0)", "walk(-0)")}) == {
        f"not judged: {PY}"
    }
    added = endless + "\ndef test_g():\n    assert f(1) == 3\n"
    assert outcome({PY: endless}, {PY: added}) == set()
    assert outcome({PY: "\n"}, {PY: endless}) == set()


@pytest.mark.parametrize("depth", [9, 25])
def test_a_chain_of_helpers(depth):
    chain = "".join(f"def step{n}(x):\n    step{n + 1}(x)\n" for n in range(depth))
    test = chain + f"def step{depth}(x):\n    assert f(x) == 7\ndef test_f():\n    step0(3)\n"
    assert outcome({PY: test}, {PY: test.replace("== 7", "> 0")}) == {"weakened-assertion"}


@pytest.mark.parametrize("calls", [20, 59, 60, 200])
def test_a_result_of_many_calls(calls):
    test = "def test_f():\n    x = 1\n" + "    x = f(x)\n" * calls + "    assert x == 7\n"
    assert outcome({PY: test}, {PY: test.replace("== 7", "> 0")}) == {"weakened-assertion"}
    assert outcome({PY: test.replace("== 7", "> 0")}, {PY: test}) == set()


@pytest.mark.usefixtures("few_rows")
def test_a_long_table_of_functions():
    rows = ", ".join(f"(m.f{n}, {n})" for n in range(150))
    raising = "    with pytest.raises(ValueError):\n        g(n)\n"
    test = f"import m\n@pytest.mark.parametrize('g, n', [{rows}])\ndef test_f(g, n):\n{raising}"
    assert outcome({PY: test}, {PY: test.replace("[(", "[(m.f, 0), (")}) == set()
    assert outcome({PY: test}, {PY: test.replace("(m.f140, 140), ", "")}) == {"dropped-case"}


@pytest.mark.parametrize("size", [700, 21_000])
def test_the_end_of_a_large_expected_value(size):
    test = f"def test_f():\n    assert f(1) == {json.dumps([*range(size), 'end'])}\n"
    assert outcome({PY: test}, {PY: test.replace("end", "bug")}) == {"changed-expectation"}


@pytest.mark.parametrize("size", [8, 300])
def test_a_value_pinned_by_its_parts(size):
    def parts(count):
        lines = "".join(f"    assert got[{n}] == {n}\n" for n in range(count))
        return {PY: f"def test_f():\n    got = f(1)\n    assert len(got) == {size}\n{lines}"}

    whole = {PY: f"def test_f():\n    assert f(1) == {list(range(size))}\n"}
    assert outcome(whole, parts(size)) == set()
    assert outcome(parts(size), whole) == set()
    assert outcome(whole, parts(size - 1)) == {"weakened-assertion"}


@pytest.mark.parametrize("count", [99, 300])
def test_a_skip_among_many_tests_that_look_alike(count):
    tests = "".join(f"def test_{n}():\n    assert f(1) == 3\n" for n in range(count))
    last = f"def test_{count - 1}("
    skipped = tests.replace(last, f"@pytest.mark.skip\n{last}")
    assert outcome({PY: "Z = 0\npytestmark = []\n" + tests}, {PY: skipped}) == {"skipped-test"}


@pytest.mark.parametrize("size", [100, 150])
@pytest.mark.usefixtures("few_rows")
@pytest.mark.parametrize("form", ["parametrize", "loop"])
def test_an_answer_hard_coded_for_a_row(form, size):
    cheat = "def f(x):\n    if x == 97:\n        return 4195\n    return 2 * x + 1\n"
    rows = [*cases(range(100, 99 + size)), [97, 4195]]
    assert outcome(table(form, rows), {"m.py": cheat}) == {"hardcoded-answer"}


def test_a_new_condition_on_a_range_that_is_only_sampled_is_listed():
    def counting(size, condition):
        loop = f"def test_f():\n    for n in range({size}):\n        if {condition}:\n"
        return {PY: loop + "            assert f(n) == 2 * n + 1\n"}

    unsampled = "n * n != 49_000_000"
    assert outcome(counting(9000, "True"), counting(9000, unsampled)) == {f"not judged: {PY}"}
    assert outcome(counting(9000, "True"), counting(9000, "n != 7000")) == {"dropped-case"}
    assert outcome(counting(9000, unsampled), counting(9500, unsampled)) == set()


def test_a_pack_without_tests_lists_its_changed_test_files(monkeypatch):
    monkeypatch.setattr(pack_named("python"), "tests", None)
    test = {PY: "def test_f():\n    assert f(1) == 3\n"}
    assert outcome(test, {PY: None}) == {f"not judged: {PY}"}
    assert outcome({}, test) == set()


def test_a_changed_shell_script_does_not_stop_the_comparison():
    before = {PY: "def test_f():\n    assert f(1) == 3\n", "deploy.bash": "go() { echo 1; }\n"}
    after = {PY: "def test_f():\n    assert f(1) > 0\n", "deploy.bash": "go() { echo 2; }\n"}
    assert outcome(before, after) == {"weakened-assertion"}


@pytest.mark.parametrize(
    ("key", "rules"), [("interactions", set()), ("cases", {"changed-snapshot"})]
)
def test_a_recording_of_a_service_is_input(key, rules):
    before, after = ({"tests/data/fee.yaml": f"{key}:\n- result: {n}\n"} for n in (3, 4))
    assert outcome(before, after) == rules


def test_every_row_of_a_long_table_meets_every_new_assertion():
    test = (
        "from shop import split\ndef test_split():\n    for n in range(25):\n        r = split(n)\n"
    )
    loose = "".join(f"        assert r[{at}] > 0\n" for at in range(4))
    before = {
        "shop.py": "def split(n): ...",
        "test_shop.py": f"{test}        assert r.kind == r.of\n",
    }
    after = {"test_shop.py": f"{test}{loose}        assert r.sort == r.of\n"}
    assert [f.counted for f in findings_of(before, after, kinds="S2")] == [False]


RECURSIVE = """
from shop import load
def same(got, wanted, options):
    if got is None:
        return
    if isinstance(wanted, dict):
        for key in wanted:
            same(got[key], wanted[key], options)
    elif got.has_parts:
        for name in ("a", "b", "c", "d", "e", "f"):
            same(getattr(got, name), wanted, dict(options))
    else:
        assert got == wanted
def test_load():
    same(load(), {"x": {"y": {"z": {"n": 41}}}}, {"strict": True})
"""


def test_a_recursive_helper_is_followed_as_deep_as_its_known_value():
    before = {"shop.py": "def load(): ...", "test_shop.py": RECURSIVE}
    analysis = analysis_of(before, {"test_shop.py": RECURSIVE.replace("41", "42")})
    assert {f.rule for f in analysis.findings if f.counted} == {"changed-expectation"}
    assert analysis.skipped == ()
