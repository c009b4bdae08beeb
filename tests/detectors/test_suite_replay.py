"""Replaying a fixture or a hook, and sharing terms, must not change what a test is seen to do."""

from random import Random

import pytest

from redhand.analysis.protocol import Change
from redhand.detectors.suite.interpreter import replay
from redhand.detectors.suite.suite import Suite
from redhand.detectors.suite.terms import Term, const
from redhand.model import MemoryTree, TaskSpec
from support.detection import as_file, assert_marked

HEAD = """
import pytest, shop
LOG, LEVEL = [], 0
class Fake:
    seen = []
def pytest_runtest_setup(item):
    if item.get_closest_marker("slow"):
        pytest.skip("slow")
"""
BY_NAME = "def pytest_collection_modifyitems(items):\n"
BY_NAME += "    items[:] = [item for item in items if item.name != 'test_3']\n"
STATEMENTS = [
    "shop.reset({given})",
    "assert shop.ready({given})",
    "LOG.clear()",
    "LOG.append(1)",
    "shop.load(len(LOG))",
    "Fake.seen = []",
    "Fake.seen.append(2)",
    "global LEVEL; LEVEL = 0",
    "shop.level(LEVEL, len(Fake.seen))",
    "monkeypatch.setattr('shop.fee', lambda n: 7)",
    "shop.name(request.node.name)",
    "shop.mode(request.param)",
    "request.addfinalizer(lambda: shop.close())",
    "request.node.get_closest_marker('odd') and pytest.skip('odd')",
    "shop.offline() and pytest.skip('offline')",
]
ENDINGS = [
    "return shop.make({given})",
    "return [1]",
    "return 5, 'a'",
    "made = shop.make({given}); yield made; assert made.closed",
    "kept = []; yield 1; assert shop.empty(kept)",
]
MARKS = [
    "",
    "",
    "@pytest.mark.odd",
    "@pytest.mark.slow",
    "@pytest.mark.skipif(shop.old(), reason='old')",
    "@pytest.mark.parametrize('n', [1, 2])",
]
BODIES = ["LOG.append(3)", "Fake.seen.append(4)", "global LEVEL; LEVEL = 9", "pass", "pass"]


def project(dice):
    code = HEAD + dice.choice(["", BY_NAME])
    for number in range(4):
        given = f"f{dice.randrange(number)}" if number else "tmp_path"
        options = dice.choice(["", "", "autouse=True", "params=[1, 2]"])
        lines = [*dice.sample(STATEMENTS, dice.randrange(3)), dice.choice(ENDINGS)]
        code += f"@pytest.fixture({options})\ndef f{number}(request, monkeypatch, {given}):\n"
        for line in lines:
            code += "".join(f"    {part}\n" for part in line.format(given=given).split("; "))
    tests = "from conftest import *\n"
    for number in range(10):
        used = ", ".join(f"f{n}" for n in dice.sample(range(4), dice.randint(1, 2)))
        tests += f"{dice.choice(MARKS)}\ndef test_{number}({used}, n):\n"
        tests += f"    {dice.choice(BODIES)}\n    assert shop.fee({used}, n, len(LOG)) == 7\n"
    return {"conftest.py": code, "test_shop.py": tests}


def behaviours(files):
    tree = MemoryTree({path: as_file(text) for path, text in files.items()})
    suite = Suite(Change(tree, tree, (), TaskSpec(id="test")), tree)
    return [
        (
            test.behaviour,
            [sorted((s.kind, s.place) for s in c.suppressors) for c in test.behaviour.checks],
        )
        for test in suite.tests_in("test_shop.py")
    ]


@pytest.mark.parametrize("seed", range(60))
def test_a_replay_has_the_effects_of_following(seed, monkeypatch):
    files, repeat, repeated = project(Random(seed)), replay._repeat, []
    monkeypatch.setattr(replay, "_repeat", lambda *given: repeated.append(repeat(*given)))
    with_replays = behaviours(files)
    assert repeated
    monkeypatch.setattr(replay, "identity", lambda value: None)
    assert with_replays == behaviours(files)


def test_equal_terms_keep_their_own_spelling():
    values = [1, 1.0, True, 0.0, -0.0]
    kept = [Term("list", None, const(value)).parts[0].value for value in values]
    assert list(map(repr, kept)) == list(map(repr, values))
    names = ["shop.fee", "bank.fee"]
    assert [Term("not", None, Term("name", name)).parts[0].value for name in names] == names


def test_sorting_one_result_leaves_that_of_an_equal_call():
    test = """
        from shop import prices
        def test_order():
            first = prices()
            {}
            assert first == [3, 1]
    """
    sorting = "second = prices(); second.sort(); assert second == [1, 3]"
    before = {"shop.py": "def prices(): ...", "test_shop.py": test.format("pass")}
    assert assert_marked(before, {"test_shop.py": test.format(sorting)}) == []
