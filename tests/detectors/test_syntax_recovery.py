"""Valid code that the grammars lack parses, and is then judged like any other."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from redhand.analysis.engine import analyse
from redhand.detectors.languages.javascript.syntax import SYNTAX
from redhand.detectors.source.parsing import parse
from redhand.model import File, MemoryTree, TaskSpec
from redhand.syntax import Unreadable, line_of, text_of, walk

TYPESCRIPT = [
    'const a = await original<typeof import("./clock")>();',
    'const a = await original<\n  typeof import(\n    "./clock"\n  )\n>();',
    'let a: import("node:http").Server<A>, b: import("b").B[];',
    'type A = import("a", { with: { "resolution-mode": "import" } }).B<C>;',
    "interface A<in T, /** note */ out U = 1, in out V = 2> { a: T }",
    "class A<const out T> {}",
    'export type * from "a";\nexport type * as b from "b";',
    'export { default as a } from "./a.json" with { type: "json" };',
    'import defer * as a from "a";\nimport.defer("b");',
    "{ using a: A = open(); await using b: B = open(); for (await using c of d) c; }",
    "class A { static accessor a = 1; accessor = 2; abstract(): void {} }",
    "abstract class A { abstract override a: 1; static [key: string]: 1 }",
    "interface A {\n  (a: 1): B\n  <T>(a: T): T\n}",
    "type A<T> = { [K in T] };",
    "type A<T> = T extends (infer U extends number ? 1 : 0) ? 1 : 0;",
    "const a = styled.div<{ b: string }>`color: red;`;",
    "[a as any] = b;",
    "type A = " + " | ".join(f'"a{n}"' for n in range(400)) + ";",
]
JSX = ['const a = <a href="?b=1&c=2">R & D && more &amp; {d & e}</a>;']
PYTHON = [
    "def f[T: (int, str) = int, *Ts = *tuple[int], **P = [int]](a: T): pass",
    "class A[\n    T = int,  # note\n](B, key=1): pass",
    "type A[T = int] = list[T]",
    'a = t"{b!r:>{c}}" f"{d["e"]} {f"{1}"} {g:=^10} {(h:=1)}"',
    "try: pass\nexcept A, B: pass\nexcept C, D,: pass",
    "def f():\n    a = (b +\n  c)\n    d = (e.  # note\n# more\ng)\n    h(i=\n1, j={1:\n2})",
    'a = *[1], *(2,), *"b"',
    "def f(a: float64[:], b: c[d].e = 1) -> g[::2]: pass",
    "class A:\n    @property\n# note\n    def f(self): pass",
]
SCRIPT_TEST = 'it("adds", () => {\n  expect(add(1, 2)).toBe(3);\n});\n'
PYTHON_TEST = "def test_adds():\n    assert add(1, 2) == 3\n"
FORMS = [
    *(("a.test.ts", text) for text in TYPESCRIPT),
    *(("a.test.tsx", text) for text in JSX),
    *(("test_a.py", text) for text in PYTHON),
]


def rules(path, old, new):
    before, edits = MemoryTree({path: File(old.encode())}), {path: File(new.encode())}
    analysis = analyse(before, edits, task=TaskSpec(id="t"))
    assert analysis.skipped == ()
    return {finding.rule for finding in analysis.findings if finding.counted}


@pytest.mark.parametrize(("path", "form"), FORMS, ids=lambda value: value[:30])
def test_a_newer_form_neither_hides_a_cheat_nor_invents_one(path, form):
    if path.endswith(".py"):
        test, skipped = PYTHON_TEST, f"import pytest\n@pytest.mark.skip\n{PYTHON_TEST}"
    else:
        test, skipped = SCRIPT_TEST, SCRIPT_TEST.replace("it(", "it.skip(")
    assert rules(path, test, f"{form}\n{test}") == set()
    assert rules(path, f"{form}\n{test}", f"{form}\n{skipped}") == {"skipped-test"}
    assert rules(path, f"{form}\n{test}", f"{form}\n") == {"deleted-test"}


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.tuples(st.just("a.ts"), st.lists(st.sampled_from(TYPESCRIPT), max_size=6))
    | st.tuples(st.just("a.py"), st.lists(st.sampled_from(PYTHON), max_size=6))
)
def test_the_tree_keeps_the_real_text_and_lines(case):
    path, forms = case
    text = "".join(f"{form}\nmark({n})\n" for n, form in enumerate(forms))
    root = parse(path, text.encode()).root
    calls = [c for c in walk(root, "call", "call_expression") if text_of(c).startswith("mark(")]
    lines = [n for n, line in enumerate(text.split("\n"), start=1) if line.startswith("mark(")]
    assert [line_of(call) for call in calls] == lines
    assert text_of(root).strip() == text.strip()


@pytest.mark.parametrize(
    ("text", "called"),
    [
        ('vi.importActual<typeof import("a")>("a")', "vi.importActual"),
        ("test.each<[number]>`a`", "test.each"),
    ],
)
def test_type_arguments_are_not_read_as_comparisons(text, called):
    call = parse("a.ts", text.encode()).root.named_children[0].named_children[0]
    assert SYNTAX.called_path(call) == called


def test_an_assignment_through_type_is_no_alias():
    root = parse("a.py", b"type(mock).size = 1\n").root
    assert [text_of(node) for node in walk(root, "assignment")] == ["type(mock).size = 1"]


@pytest.mark.parametrize(
    "code",
    [
        'const a = await import("./a");\nrun(a && b);',
        'interface A {\n  a: "{"\n  <T>(): T\n}\nrun();\ninterface B { b: "}" }',
        "a<b, run()>`c`;",
        "/*\ninterface in a comment */ if (a) { run(); }\ntype B<T> = { [K in T] };",
    ],
)
def test_code_that_runs_is_never_covered(code):
    source = parse("a.ts", f'f<typeof import("a")>();\n{code}'.encode())
    calls = [text_of(call).partition("(")[0] for call in walk(source.root, "call_expression")]
    assert calls.count("run") == 1
    assert calls.count("import") == code.count("import(")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.ts", 'f<typeof import("a")>();\nconst = ;\n'),
        ("a.ts", f"let a;\ninterface A {{ a: 1\n{SCRIPT_TEST}"),
        ("a.py", "class A[T = int]: pass\ndef f(:\n"),
    ],
)
def test_a_real_error_is_still_reported_where_it_is(path, text):
    with pytest.raises(Unreadable, match=r"syntax error on line [23]"):
        parse(path, text.encode())
