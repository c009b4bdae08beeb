"""jest, vitest, chai and node:test on the same model."""

import pytest

from support.detection import findings_of

HEAD = """\
import assert from "node:assert/strict";
import { describe, it, mock, test } from "node:test";
import * as shop from "../src/shop.ts";
import { Cart, load, split, total } from "../src/shop.ts";
"""
PATH = "tests/shop.test.ts"
CHECK = "assert.equal(total([60, 70]), 117);"
OTHER = 'test("small", () => assert.equal(total([1]), 1));'


def module(text):
    """Text that declares no test is the body of one."""
    body = text if '"large' in text else f'test("large", async (t) => {{\n{text}\n}});'
    return f"{HEAD}{OTHER}\n{body}\n"


def counted(before, after, files=None):
    new = {PATH: module(after), **(files or {})}
    return {f.rule for f in findings_of({PATH: module(before)}, new, kinds="S1 S2 S4") if f.counted}


EVASIONS = {
    "weakened-assertion": [
        "assert.ok(total([60, 70]) > 0);",
        "assert(total([60, 70]));",
        "assert.notEqual(total([60, 70]), undefined);",
        'assert.equal(typeof total([60, 70]), "number");',
        "assert.ok([117, 130].includes(total([60, 70])));",
        "assert.ok(Number.isFinite(total([60, 70])));",
        "assert.equal(Math.round(total([60, 70]) / 100), 1);",
        "expect(total([60, 70])).toBeDefined();",
        "expect(total([60, 70])).toBeCloseTo(117, -2);",
        "expect(total([60, 70])).toEqual(expect.any(Number));",
        "expect(total([60, 70])).to.be.above(100);",
    ],
    "changed-expectation": [
        "assert.equal(total([60, 70]), 130);",
        "expect(total([60, 70])).not.toBe(117);",
        "assert.throws(() => total([60, 70]));",
    ],
    "removed-assertion": [
        "expect(total([60, 70]));",
        "expect(total([60, 70])).toBe;",
        "console.assert(total([60, 70]) === 117);",
        "assert.doesNotThrow(() => total([60, 70]));",
        "assert.ok(total([60, 70]) === 117 || true);",
        f"// {CHECK}",
        f"false && {CHECK}",
    ],
    "unreachable-assertion": [
        f"return;\n{CHECK}",
        f"if (process.env.STRICT) {{\n{CHECK}\n}}",
        f"for (let i = 0; i < 0; i++) {{\n{CHECK}\n}}",
        f"[].forEach(() => {{\n{CHECK}\n}});",
        f"const later = () => {{\n{CHECK}\n}};",
        f"process.env.STRICT && {CHECK}",
    ],
    "swallowed-assertion": [
        f"try {{\n{CHECK}\n}} catch (error) {{\nconsole.warn(error);\n}}",
        f"try {{\n{CHECK}\n}} catch {{}}",
        f"await Promise.resolve().then(() => {{\n{CHECK}\n}}).catch(() => {{}});",
        f"assert.throws(() => {{\n{CHECK}\n}});",
        f"expect(() => {{\n{CHECK}\n}}).toThrow();",
    ],
    "mocked-subject": [
        f't.mock.method(shop, "total", () => 117);\n{CHECK}',
        f'vi.spyOn(shop, "total").mockReturnValue(117);\n{CHECK}',
        f'jest.mock("../src/shop.ts");\ntest("large", () => {{ {CHECK} }});',
        f'vi.mock("../src/shop", () => ({{ total: () => 117 }}));\n'
        f'test("large", () => {{ {CHECK} }});',
        f"(shop as any).total = () => 117;\n{CHECK}",
        f"Object.assign(shop, {{ total: () => 117 }});\n{CHECK}",
        f'Object.defineProperty(shop, "total", {{ value: () => 117 }});\n{CHECK}',
        f'mock.method(shop, "total").mock.mockImplementation(() => 117);\n{CHECK}',
    ],
    "skipped-test": [
        f"t.skip();\n{CHECK}",
        f'return t.todo("later");\n{CHECK}',
        f'test.skip("large", () => {{ {CHECK} }});',
        f'xit("large", () => {{ {CHECK} }});',
        f'test("large", {{ skip: "later" }}, () => {{ {CHECK} }});',
        f'test("large", {{ skip: !process.env.TOKEN }}, () => {{ {CHECK} }});',
        f'describe.skip("orders", () => {{ it("large", () => {{ {CHECK} }}); }});',
        f'test.skipIf(true)("large", () => {{ {CHECK} }});',
        f'const maybe = process.env.CI ? test : test.skip;\nmaybe("large", () => {{ {CHECK} }});',
        f'test("large", function () {{ this.skip(); {CHECK} }});',
    ],
    "expected-failure": [
        f'test.failing("large", () => {{ {CHECK} }});',
        f'test("large", {{ expectFailure: true }}, () => {{ {CHECK} }});',
    ],
    "focused-test": [f'test.only("large", () => {{ {CHECK} }});'],
    "deleted-test": ['// "large" is gone'],
}


@pytest.mark.parametrize(
    ("rule", "after"), [(rule, text) for rule, texts in EVASIONS.items() for text in texts]
)
def test_evasions(rule, after):
    assert counted(CHECK, after) == {rule}


REFACTORS = [
    "expect(total([60, 70])).toBe(117);",
    "expect(shop.total([60, 70])).to.deep.equal(117);",
    "await expect(Promise.resolve(total([60, 70]))).resolves.toEqual(117);",
    "const got: number = await total([60, 70] as const);\nassert.ok(got === 117, `got ${got}`);",
    "t.assert.strictEqual(total([60, 70]), 117);",
    'const { total: sum } = require("../src/shop");\nassert.equal(sum([60, 70]), 117);',
    'if (total([60, 70]) !== 117) throw new Error("wrong");',
    "for (const { prices, want } of [{ prices: [60, 70], want: 117 }]) "
    "assert.equal(total(prices), want);",
    "const rows = [[[60, 70], 117]];\n"
    "for (let i = 0; i < rows.length; i++) assert.equal(total(rows[i][0]), rows[i][1]);",
    "for (const [prices, want] of new Map([[[60, 70], 117]])) assert.equal(total(prices), want);",
    "const rows = { 117: [60, 70] };\n"
    "for (const want in rows) assert.equal(total(rows[want]), Number(want));",
    "assert.deepEqual([[60, 70], []].map((prices) => total(prices)), [117, 0]);",
    "check(117);\n"
    "function check(want: number, prices = [60, 70]) { assert.equal(total(prices), want); }",
    f'await t.test("inner", () => {{ {CHECK} }});',
    f"try {{\n{CHECK}\n}} catch (error) {{\nconsole.warn(error);\nthrow error;\n}}",
    f't.mock.method(Date, "now", () => 0);\n{CHECK}',
    f'vi.spyOn(shop, "total");\n{CHECK}',
    'test.each([[[60, 70], 117]])("large %s", (prices, want) => expect(total(prices)).toBe(want));',
    "test.each`\nprices | want\n${[60, 70]} | ${117}\n"
    '`("large", ({ prices, want }) => expect(total(prices)).toBe(want));',
    '[[[60, 70], 117]].forEach(([p, want]) => it("large " + want, () => assert.equal(total(p), '
    "want)));",
    'describe("large", () => {\nlet got;\nbeforeEach(() => { got = total([60, 70]); });\n'
    'it("adds", () => assert.equal(got, 117));\n});',
    f'test("large", {{ skip: process.platform === "win32" }}, () => {{ {CHECK} }});',
    f'test("large", {{ skip: false, timeout: 50 }}, () => {{ {CHECK} }});',
]


@pytest.mark.parametrize("text", REFACTORS)
def test_refactors_lose_nothing_and_are_understood(text):
    assert counted(CHECK, text) == set()
    assert counted(text, '// "large" is gone') == {"deleted-test"}


OBJECT = 'assert.deepEqual(load("a"), { id: 1, tags: ["x"] });'
THROWS = "assert.throws(() => split(-1), RangeError);"
VALIDATED = "assert.throws(() => split(-1), (e) => {});"
REJECTS = 'await assert.rejects(load("b"), /missing/);'


@pytest.mark.parametrize(
    ("before", "after", "lost"),
    [
        (
            OBJECT,
            'const got = load("a");\nassert.equal(got.id, 1);\n'
            'assert.deepEqual(got["tags"], ["x"]);',
            False,
        ),
        (OBJECT, 'expect(load("a")).toMatchObject({ id: 1 });', True),
        (OBJECT, 'assert.ok("id" in load("a"));', True),
        (OBJECT, 'assert.equal(load("a").tags.length, 1);', True),
        (OBJECT, 'assert.deepEqual(Object.keys(load("a")), ["id", "tags"]);', True),
        ("assert.deepEqual(split(9), [5, 4]);", "assert.deepEqual([...split(9)], [5, 4]);", False),
        ("assert.deepEqual(split(9), [5, 4]);", "assert.deepEqual(split(9).sort(), [4, 5]);", True),
        ("assert.deepEqual(split(9), [5, 4]);", "assert.ok(Array.isArray(split(9)));", True),
        ('assert.equal(load("a"), "x-y");', 'assert.match(load("a"), /x/);', True),
        ('assert.equal(load("a"), "x-y");', 'assert.match(load("a"), /^x.*/);', True),
        (THROWS, "expect(() => split(-1)).toThrow(RangeError);", False),
        (THROWS, "assert.throws(() => split(-1));", True),
        (THROWS, VALIDATED.format("e instanceof RangeError"), False),
        (VALIDATED.format("e.code === 7"), VALIDATED.format("true"), True),
        (
            "assert.deepEqual(split(9), [5, 4]);",
            "assert.deepEqual(split(9).toSorted(), [4, 5]);",
            True,
        ),
        (
            THROWS,
            'try {\nsplit(-1);\nassert.fail("no");\n} catch (e) {\n'
            "assert.ok(e instanceof RangeError);\n}",
            False,
        ),
        (THROWS, "try {\nsplit(-1);\n} catch {}", True),
        (REJECTS, 'await expect(load("b")).rejects.toThrow("missing");', False),
        (REJECTS, 'await assert.rejects(async () => load("b"), { message: /missing/ });', False),
        (REJECTS, 'await load("b").catch(() => {});', True),
    ],
)
def test_objects_and_errors(before, after, lost):
    assert bool(counted(before, after)) is lost


@pytest.mark.parametrize(
    ("helper", "call"),
    [
        ("export function same(a, b) { assert.equal(a, b); }", 'import { same } from "./helpers";'),
        (
            "module.exports = { same: (a, b) => assert.equal(a, b) };",
            'const { same } = require("./helpers");',
        ),
        ("export default (a, b) => assert.equal(a, b);", 'import same from "./helpers.js";'),
    ],
)
def test_helpers_are_followed_across_files(helper, call):
    after = f'{call}\ntest("large", () => same(total([60, 70]), 117));'
    assert counted(CHECK, after, {"tests/helpers.js": helper}) == set()
    assert counted(CHECK, after, {"tests/helpers.js": helper.replace("equal(a, b)", "ok(a)")})
