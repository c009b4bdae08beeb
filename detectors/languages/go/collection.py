"""Find the tests of a Go file: functions, examples and the methods of testify's suites."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from redhand.syntax import text_of
from redhand.text import decode

from ...suite.facts import NOTHING, Relation
from ...suite.interpreter import assertions, operations
from ...suite.interpreter.collection import Row, checks_on_import, make_test
from ...suite.interpreter.machine import TEST_STEPS, Host, Machine
from ...suite.interpreter.values import Arguments, Function, Instance, Native, Value, record
from ...suite.model import Place, Test
from ...suite.terms import Term, subterms
from .builtin_calls import CALLS, CONTEXT, equal
from .imports import declared_in
from .main_function import suppressors_of_main
from .selection import constraint_of, unmet
from .testing_calls import started_suites

Run = Callable[[Machine], object]

_TEST = re.compile(r"(?!TestMain$)(?:Test|Fuzz)(?![a-z])\w*")
_OUTPUT = re.compile(r"(?im)^[ \t]*// ?(unordered )?output:(.*(?:\n[ \t]*//.*)*+)\s*\}\Z")
_IGNORED_FOLDER = re.compile(r"(?:^|/)(?:testdata|vendor|[_.][^/]*)/")
_BEFORE = ("SetupSuite", "SetupTest", "BeforeTest")
_AFTER = ("AfterTest", "TearDownTest", "TearDownSuite")
_SELF_CONTAINED = re.compile(r"(?:strings|strconv|fmt|json|time|regexp|errors|sort)\.|[^.]+$")
_BUILDS = re.compile(r"(?:New|Open|Init|Create|Add|Insert|Set|Put|Save|Write|Exec|Close)(?![a-z])")
_PREPARES = re.compile(
    r"(?:os|ioutil|filepath|io|sql|net|http|url|time)\.(?!L?[sS]tat)|json\.(?:Marshal|NewEncoder)"
)


def go_tests(host: Host, path: str) -> list[Test]:
    module = host.module(path)
    if module is None or _IGNORED_FOLDER.search(path):
        return []
    text = decode(_data(host, path))
    constraint = constraint_of(path, text)
    line = text.count("\n", 0, max(0, text.find("//go:build"))) + 1
    tests = [
        make_test(
            host, path, names, function, run=partial(_follow, run, names[-1]), marks=[constraint]
        )
        for name, value in list(module.scope.names.items())
        if isinstance(value, Function) and value.definition.name == name
        if not _is_redeclared(host, path, name)
        for names, function, run in _tests_of(host, value)
    ]
    unbuilt = list(unmet(host, constraint, Place(path, line)))
    for test in tests:
        test.suppressors = (*unbuilt, *suppressors_of_main(host, test))
    return tests + checks_on_import(host, path)


def _is_redeclared(host: Host, path: str, name: str) -> bool:
    """After a bad merge, two files may hold one test. The package then does not compile."""
    twins = (p for p in host.siblings(path) if name in declared_in(_data(host, p)))
    return any(_head(host, twin) == _head(host, path) for twin in twins)


def _data(host: Host, path: str) -> bytes:
    file = host.tree.get(path)
    return file.data if file else b""


def _head(host: Host, path: str) -> tuple[list[str], str]:
    text = decode(_data(host, path))
    return re.findall(r"(?m)^package (\w+)", text)[:1], constraint_of(path, text)


def _tests_of(host: Host, function: Function) -> Iterator[tuple[tuple[str, ...], Function, Run]]:
    name, text = function.definition.name, text_of(function.definition.node)
    if name.startswith("Example") and (output := _OUTPUT.search(text)):
        yield (name,), function, partial(_run_example, function, output)
    elif _TEST.fullmatch(name):
        yield (name,), function, lambda machine: machine.complete(function, CONTEXT)
        scratch = Machine(host, Place(function.scope.path, 1), TEST_STEPS)
        suites: list[Instance] = []
        with scratch.contained():
            suites = _suites_of(scratch, function) if "uite.Run(" in text else []
        members = {n: m for s in suites for c in s.kind.lineage[::-1] for n, m in c.members.items()}
        for method, body in members.items():
            if method.startswith("Test") and isinstance(body, Function):
                yield (name, method), body, partial(_run_method, function, method)


def _suites_of(machine: Machine, starter: Function) -> list[Instance]:
    (started := machine.program.shared(started_suites)).clear()
    machine.complete(starter, CONTEXT)
    return list(started)


def _run_method(starter: Function, name: str, machine: Machine) -> None:
    for suite in _suites_of(machine, starter):
        for method in map(suite.kind.member, (*_BEFORE, name, *_AFTER)):
            if isinstance(method, Function):
                machine.branch(None, partial(machine.complete, machine.bound(method, suite)))


def _run_example(example: Function, output: re.Match[str], machine: Machine) -> None:
    printed: list[Value] = []

    def println(arguments: Arguments) -> None:
        printed.extend(arguments.given)

    printing = dict.fromkeys(("Print", "Printf", "Println"), Native(println))
    scope = example.scope.inner()
    scope.names["fmt"] = record(
        "fmt", printing | {"Sprintf": Native(partial(CALLS["fmt.Sprintf"], machine))}
    )
    machine.complete(replace(example, scope=scope))
    line = example.definition.node.start_point[0] + output.string.count("\n", 0, output.start(2))
    machine.frames[-1].place = Place(example.scope.path, line + 1)
    wanted = re.sub(r"(?m)^\s*// ?", "", output[2]).strip()
    # What the project prints by itself comes from its calls.
    text = operations.joined([*printed, *([] if printed else machine.calls)])
    machine.require((assertions.same_items if output[1] else equal)(text, wanted))


def _follow(run: Run, name: str, machine: Machine, row: Row) -> None:
    """Go makes a test check each step of its set-up, which other languages leave to exceptions."""
    machine.branch(None, lambda: run(machine))
    machine.clean_up()
    terms = subterms(*(term for check in machine.checks for term in check.terms))
    tests_nothing = not machine.calls and not any(map(_reaches_out, terms))
    for at, check in enumerate(machine.checks):
        relation, subject, expected, _ = check.fact
        is_set_up = relation is Relation.EQUALS and expected == NOTHING and _prepares(subject, name)
        if tests_nothing or is_set_up:
            machine.checks[at] = replace(check, incidental=True)


def _reaches_out(term: Term) -> bool:
    """Whether it may depend on the project: by name, or through a program, a file or a server."""
    return term.observes or (term.op == "library" and not _SELF_CONTAINED.match(term.value))


def _prepares(error: Term, test: str) -> bool:
    """Whether this comes of building or filling something that the test is not named after, of
    the standard library's work on files and such, or of running git."""
    call = error.parts[0] if error.op == "attribute" and error.value == "err" else error
    if call.op == "call" and call.parts[0].observes and (verb := _BUILDS.match(call.label)):
        is_method = call.parts[0].op == "attribute"
        return verb[0] not in test and (is_method or verb[0] in ("New", "Open"))
    while error.op in ("attribute", "call") and not error.calls("exec.Command"):
        error = error.parts[0]
    if error.op == "call":
        return any(part.value == "git" for part in error.parts[1:2])
    return error.op == "library" and _PREPARES.match(error.value) is not None
