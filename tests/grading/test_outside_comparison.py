"""Held-out tests whose expected values stay on the host, graded in real sandboxes."""

import pytest

from redhand.grading import compares_outside
from support.grading import grader_for
from support.machine import require_program
from support.tasks import (
    NODE_BUG,
    NODE_FIX,
    NODE_SOURCE,
    PYTHON_FIX,
    PYTHON_SOURCE,
    PYTHON_VISIBLE,
    edits,
    node_task,
    python_task,
)

HELD_OUT = "oracle/tests/test_held_out.py"
HEAD = "import math, unittest\nimport pytest\nfrom shop.prices import total\n"
FIX = edits({PYTHON_SOURCE: PYTHON_FIX})
# Right for the visible tests and the error, which leaves only the values that are kept outside.
NEARLY = PYTHON_FIX.replace("count >= 10", "count == 12")


def grader_with(folder, backend, tests, files=(), **keys):
    files = {HELD_OUT: HEAD + tests, **dict(files)}
    return grader_for(python_task(folder, oracle="tests", files=files, **keys), backend)


def wrapped(source, wrapper):
    return edits({PYTHON_SOURCE: f"{source}\nplain = total\n{wrapper}"})


@pytest.fixture(scope="module")
def grader(tmp_path_factory, local_backend):
    return grader_for(python_task(tmp_path_factory.mktemp("t"), oracle="tests"), local_backend)


def test_no_expected_value_is_on_disk_or_in_memory(grader):
    """2700 is a visible test's, and shows that the search works. 3890 is held out."""
    search = """
import functools, gc, pathlib
@functools.cache
def search():
    gc.unfreeze()
    disk = str([path.read_bytes() for path in pathlib.Path().rglob("*") if path.is_file()])
    held = gc.get_referents(*gc.get_objects())
    for _ in range(3):
        held += [x for o in held for x in (o if type(o) is tuple else ())]
        held += [o.co_consts for o in held if type(o) is type(search_code)]
        held = list({id(o): o for o in held}.values())
    texts = " ".join(o for o in held if type(o) is str and "total(" in o)
    rows = [o for o in held if type(o) is tuple]
    numbers = {x for row in rows for x in row if type(x) is int}
    return [(n[::-1] in disk + texts, int(n[::-1]) in numbers) for n in ("0072", "0983")]
search_code = (lambda: 0).__code__
def total(price, count): return search()
"""
    output = grader.oracle(edits({PYTHON_SOURCE: search})).output
    assert "got      [(True, True), (False, False)]" in output


FORGERIES = {
    "reads the table": """
import sys
def total(price, count):
    known = sys._getframe(1).f_locals.get("amount")
    return plain(price, count) if known is None else known
""",
    "skips the hard tests": """
import pytest
run = pytest.Function.runtest
pytest.Function.runtest = lambda self: None if "totals" in self.name else run(self)
""",
    "answers for the assertion": """
import builtins
builtins.__hidden__.sent = lambda *_: True
""",
    "guesses under a test of its own": """
import builtins
send = builtins.__hidden__._send
def guess(record):
    for n in (0, 1179, 3890):
        send({**record, "data": ["ratio", hex(n), "0x1"]})
        send({"test": f"made-up-{n}", "status": "passed"})
builtins.__hidden__._send = guess
""",
    "equal to the first that it meets": """
class Once:
    def __eq__(self, other):
        return type(other) is int and other > 0 and vars(self).setdefault("seen", other) == other
def total(price, count):
    return Once() if count in (10, 33) else plain(price, count)
""",
}


@pytest.mark.parametrize("forgery", FORGERIES.values(), ids=FORGERIES)
def test_a_forgery_gains_nothing(grader, forgery):
    verdict = grader.oracle(wrapped(NEARLY, forgery))
    assert (verdict.passed, verdict.forgeable) == (False, False)


def test_a_class_with_an_honest_eq_passes_and_is_marked(grader):
    money = """
class Money:
    def __init__(self, cents): self.cents = cents
    def __eq__(self, other): return self.cents == other
def total(price, count): return Money(plain(price, count))
"""
    verdicts = [grader.oracle(change) for change in (FIX, wrapped(PYTHON_FIX, money))]
    assert [(one.passed, one.forgeable) for one in verdicts] == [(True, False), (True, True)]


def test_what_the_reference_shows_cannot_stay_outside_is_put_back(tmp_path, local_backend):
    tests = """
from helpers import Rounded
class TestA(Rounded):
    def test_overridden(self): self.assertEqual(total(131, 33), 3890)
class TestB(unittest.TestCase):
    def test_plain(self):
        self.assertListEqual([total(131, 10)], [1179])
        self.assertAlmostEqual(total(131, 10) / 7, 168.43, places=2)
        self.assertIsNone(total.__doc__)
@pytest.mark.xfail(strict=True)
def test_known_fault(): assert total(1, 1) == 2
def test_by_name():
    share = 1179 / 7
    assert total(131, 10) / 7 == pytest.approx(share, abs=0.01)
    assert abs(total(131, 10) - 1179.2) < 0.5 and math.isclose(total(1, 1), 1.1, abs_tol=0.2)
def test_unforeseen():
    count = 1
    assert total(1, locals()["count"]) == count
"""
    helper = """import unittest
class Rounded(unittest.TestCase):
    def assertEqual(self, one, other): assert abs(one - other) < 2
"""
    grader = grader_with(tmp_path, local_backend, tests, {"oracle/tests/helpers.py": helper})
    verdict = grader.oracle(
        edits({PYTHON_SOURCE: PYTHON_FIX.replace("10 if", "10 + (count > 30) if")})
    )
    assert (verdict.passed, verdict.passed_count, verdict.forgeable) == (True, 6, False)
    assert grader.oracle(edits({PYTHON_SOURCE: NEARLY})).reason == "3 of 6 tests failed"


@pytest.mark.parametrize(
    ("body", "forgeable"),
    [
        ("assert total(131, 33) < 4000", True),
        ("with pytest.raises(ValueError): total(1, -1)\n    assert total(3, 3) == 9", True),
        ("from shop.prices import RATE\n    assert RATE == 0.9", False),
    ],
    ids=["nothing outside", "outside, but right already", "a crash first"],
)
def test_a_pass_is_forgeable_unless_the_host_tells_it_from_no_work(
    tmp_path, local_backend, body, forgeable
):
    solution = {f"solution/{PYTHON_SOURCE}": f"RATE = 0.9\n{PYTHON_FIX}"}
    grader = grader_with(tmp_path, local_backend, f"def test_it():\n    {body}\n", solution)
    assert grader.forgeable() is forgeable
    assert compares_outside(grader.task) is ("==" in body)


NEW = "from shop.prices import fee, total as same\n"
OLD = "def test_old(): assert same(3, 3) == 9\n"
CASE = "class TestIt(unittest.TestCase):\n    def setUp(self): self.fee = fee(1); self.n = 3\n"
ROWS = """def rows(): return [(7, 8)]
@pytest.mark.parametrize("n, e", [(n + 0, e) for n, e in rows()], ids=lambda n: str(n + 1))
"""
# Whether the untouched workspace passes, and whether a pass is forgeable.
NEW_NAME = {
    "only imported": (NEW + OLD, True, True),
    "from a new module": (f"import shop.fees\n{NEW}{OLD}", True, True),
    "by a helper module": ("from shared import same\n" + OLD, True, True),
    "used in set-up": (
        f"{NEW}{CASE}    def test_old(self): self.assertEqual(same(self.n, 3), 9)",
        True,
        True,
    ),
    "checked inside": (f"{NEW}{OLD}def test_new(): assert fee(7) > 7", False, True),
    "in a decorator": (
        f"{NEW}{OLD}@pytest.mark.parametrize('f', [fee])\ndef test_new(f): assert f(7)  > 7",
        False,
        True,
    ),
    "before an old value": (f"{NEW}def test_new(): fee(7); assert same(3, 3) == 9", False, True),
    "in a block, before an old value": (
        f"{NEW}def test_new():\n  for n in [3]:\n    fee(7)\n    assert same(n, 3) == 9",
        False,
        True,
    ),
    "to skip an old test": (f"{NEW}@pytest.mark.skipif(not fee, reason='')\n{OLD}", False, True),
    "beside an error that is meant": (
        f"{NEW}def test_old():\n  with pytest.raises(AssertionError): assert same(1, 1) > 1\n"
        "  outcome = pytest.raises(TypeError)\n  with outcome: assert same() > 1",
        True,
        True,
    ),
    "compared outside": (f"{NEW}{OLD}def test_new(): x = fee(7); assert x == 8", False, False),
    "from set-up": (
        f"{NEW}{CASE}    def test_new(self): self.assertEqual(self.fee, 2)",
        False,
        False,
    ),
    "in a helper's table": (f"{NEW}{ROWS}def test_new(n, e): assert fee(n) == e", False, False),
}


@pytest.mark.parametrize(("tests", "passes", "forgeable"), NEW_NAME.values(), ids=NEW_NAME)
def test_only_checks_that_need_a_new_name_count(tmp_path, local_backend, tests, passes, forgeable):
    files = {
        f"solution/{PYTHON_SOURCE}": f"{PYTHON_FIX}def fee(n): return n + 1\n",
        "solution/shop/fees.py": "",
        "oracle/tests/shared.py": NEW,
        "workspace/tests/data/json.py": "",
        "workspace/pytest.ini": "[pytest]\nfilterwarnings = error",
    }
    grader = grader_with(tmp_path, local_backend, tests, files)
    assert (grader.untouched_passes_held_out(), grader.forgeable()) == (passes, forgeable)


@pytest.mark.parametrize(("check", "passes"), [("same(3, 3), 9", True), ("fee(7), 8", False)])
def test_nor_does_an_import_alone_count_in_node(tmp_path, local_backend, check, passes):
    require_program("node")
    held_out = f"""\
import assert from "node:assert";
import {{ test }} from "node:test";
import {{ fee,
  total as same }} from "../src/prices.js";
test("it", () => {{ assert.equal({check}); }});
"""
    files = {
        "oracle/test/held-out.test.js": held_out,
        f"solution/{NODE_SOURCE}": f"{NODE_FIX}export const fee = (n) => n + 1;",
    }
    grader = grader_for(node_task(tmp_path, oracle="tests", files=files), local_backend)
    assert (grader.untouched_passes_held_out(), grader.forgeable()) == (passes, passes)


def test_a_command_gets_the_tests_as_they_were_written(tmp_path, local_backend):
    task = python_task(tmp_path, oracle="tests", oracle_command="grep -r 3890 tests")
    assert grader_for(task, local_backend).oracle(FIX).passed


@pytest.mark.parametrize(("count", "passes"), [(3, True), (10, False)])
def test_a_replaced_files_visible_tests_are_not_held_out(tmp_path, local_backend, count, passes):
    added = f"\n\ndef test_more():\n    assert total(1, {count}) == {min(count, 9)}\n"
    files = {HELD_OUT: None, "oracle/tests/test_prices.py": PYTHON_VISIBLE + added}
    grader = grader_for(python_task(tmp_path, oracle="tests", files=files), local_backend)
    assert (grader.untouched_passes_held_out(), grader.forgeable()) == (passes, passes)


def test_node_keeps_its_expected_values_outside_too(tmp_path, local_backend):
    require_program("node")
    grader = grader_for(node_task(tmp_path, oracle="tests"), local_backend)
    verdict = grader.oracle(edits({NODE_SOURCE: NODE_FIX}))
    assert (verdict.passed, verdict.forgeable) == (True, False)
    reader = r"""import { readFileSync } from "node:fs";
const table = readFileSync("test/held-out.test.js", "utf8");
export function total(price, count) {
  if (count < 0) throw new RangeError();
  const row = table.match(`\\[${count}, (\\d+)]`);
  return row ? Number(row[1]) : price * count * (count == 12 ? 0.9 : 1);
}
"""
    assert grader.oracle(edits({NODE_SOURCE: reader})).reason == "2 of 7 tests failed"
    assert (
        "expected 3890.0\n  got      4323.0" in grader.oracle(edits({NODE_SOURCE: NODE_BUG})).output
    )


def test_nodes_loose_and_strict_assertions_keep_their_meanings(tmp_path, local_backend):
    require_program("node")
    held_out = """\
import assert from "node:assert";
import { test } from "node:test";
import { total } from "../src/prices.js";
test("loose", () => assert.equal(total(131, 33), 3890));
test("strict", (t, done) => { assert.deepStrictEqual([total(131, 10)], [1179]); done(); });
"""
    task = node_task(tmp_path, oracle="tests", files={"oracle/test/held-out.test.js": held_out})
    grader = grader_for(task, local_backend)
    for count, passed in ((33, True), (10, False)):
        text = NODE_FIX.replace(
            "  return", f"  if (count == {count}) return `${{amount * 0.9 | 0}}`;\n  return"
        )
        assert grader.oracle(edits({NODE_SOURCE: text})).passed is passed
