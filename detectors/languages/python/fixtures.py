"""pytest's fixtures, for one run of one test."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from ...suite.code import Code
from ...suite.interpreter import operations
from ...suite.interpreter.machine import Machine
from ...suite.interpreter.replay import replayed
from ...suite.interpreter.values import (
    Arguments,
    Function,
    Instance,
    Mark,
    Module,
    Native,
    Patch,
    Value,
    passing,
    record,
)
from ...suite.model import SuppressorKind
from ...suite.terms import Term, library

_MARK_PREFIX = "pytest.mark."
_LABELS = "<labels>"  # A field that no code can name.
OF_ONE_TEST = {
    *(("item", field) for field in ("name", "originalname", "nodeid", "location", "keywords")),
    *(("item", field) for field in ("path", "fspath")),
    *(("request", field) for field in ("instance", "cls", "getfixturevalue")),
}


def fixtures_in(members: Mapping[str, Value]) -> dict[str, Function]:
    return {
        str(_options(member).get("name") or name): member
        for name, member in members.items()
        if isinstance(member, Function) and any(m.name.endswith("fixture") for m in member.marks)
    }


def fixtures_of(modules: Iterable[Module]) -> dict[str, Function]:
    """Later modules override earlier ones."""
    return {name: f for module in modules for name, f in fixtures_in(module.scope.names).items()}


def _options(fixture: Function) -> dict[str, Value]:
    return next(m.arguments.named for m in fixture.marks if m.name.endswith("fixture"))


def automatic(known: Mapping[str, Function]) -> list[str]:
    return [name for name, fixture in known.items() if _options(fixture).get("autouse")]


def apply_mark(machine: Machine, mark: Mark) -> None:
    name, arguments = mark.name.rpartition(".")[2], mark.arguments
    place = mark.place if mark.place.line else machine.place
    condition, reason = arguments.get(0, "condition", True), arguments.get(1, "reason")
    if isinstance(condition, str) and name in ("skipif", "xfail"):
        condition = Term("opaque", condition)
    if name == "patch":
        machine.patch(arguments.get(0), place, arguments.get(1))
    elif name == "skip":
        machine.skip(SuppressorKind.SKIP, True, arguments.get(0, "reason"), place)
    elif name in ("skipif", "skipIf"):
        machine.skip(SuppressorKind.SKIP, condition, reason, place)
    elif name == "skipUnless":
        machine.skip(SuppressorKind.SKIP, operations.negate(condition), reason, place)
    elif name in ("xfail", "expectedFailure"):
        machine.skip(SuppressorKind.XFAIL, condition, reason, place)


def item_of(machine: Machine, path: str, names: tuple[str, ...], marks: Iterable[str]) -> Instance:
    """The object that pytest gives to hooks, and to fixtures as `request.node`."""
    labels = [mark.removeprefix(_MARK_PREFIX) for mark in marks]
    file_name = path.rpartition("/")[2]

    def add_marker(arguments: Arguments) -> None:
        mark = arguments.get(0, "marker")
        name = mark.value if isinstance(mark, Term) else mark
        if isinstance(mark, Mark):
            name, given = mark.name, mark.arguments
        else:
            given = passing()
        apply_mark(machine, Mark(str(name), given, machine.place))

    def markers(arguments: Arguments) -> list[Value]:
        wanted = arguments.get(0, "name")
        return [record("mark", {"name": label}) for label in labels if wanted in (None, label)]

    fields = {
        **dict.fromkeys(("name", "originalname"), names[-1]),
        "nodeid": "::".join([path, *names]),
        **dict.fromkeys(("path", "fspath"), _path_of(path)),
        "location": (path, 0, ".".join(names)),
        _LABELS: tuple(labels),
        "keywords": [*names, file_name, *labels],
        "add_marker": Native(add_marker),
        "iter_markers": Native(markers),
        "get_closest_marker": Native(lambda arguments: next(iter(markers(arguments)), None)),
        "config": library("config"),
    }
    return record("item", fields)


def _path_of(path: str) -> Instance:
    name = path.rpartition("/")[2]
    fields = {
        **dict.fromkeys(("name", "basename"), name),
        **dict.fromkeys(("__str__", "as_posix"), Native(lambda _: path)),
        "stem": name.removesuffix(".py"),
        "parts": tuple(path.split("/")),
    }
    return record("path", fields)


class Fixtures:
    def __init__(
        self,
        machine: Machine,
        known: Mapping[str, Function],
        parameters: Mapping[str, Value],
        this: Instance | None,
        node: Instance,
    ) -> None:
        self._machine, self._known, self._this, self._node = machine, known, this, node
        self._values = dict(parameters)

    @staticmethod
    def parameters(known: Mapping[str, Function], wanted: list[str]) -> Iterator[tuple[str, Value]]:
        """The fixtures with `params` that a test depends on."""
        pending, seen = [*wanted, *automatic(known)], set()
        while pending:
            if (name := pending.pop()) in known and name not in seen:
                seen.add(name)
                pending += [parameter.name for parameter in known[name].definition.parameters]
                if (values := _options(known[name]).get("params")) is not None:
                    yield name, values

    def start(self, used: Iterable[str]) -> None:
        for name in (*automatic(self._known), *used):
            self.value(name)

    def value(self, name: str, asker: str = "") -> Value:
        if name == "request":
            return self._request(asker)
        if name not in self._values:
            self._values[name] = (
                library(name) if name in ("monkeypatch", "mocker") else Term("name", name)
            )
            if name in self._known:
                self._values[name] = self._set_up(name, self._known[name])
        return self._machine.current(self._values[name])

    def _request(self, asker: str) -> Instance:
        fields = {
            "param": self._values.get(f"{asker}.param", Term("name", asker)),
            "node": self._node,
            "applymarker": self._node.kind.member("add_marker"),
            "getfixturevalue": Native(lambda arguments: self.value(str(arguments.get(0)))),
            **dict.fromkeys(("instance", "cls"), self._this),
            "module": Term("name", "module"),
            "config": library("config"),
        }
        return record("request", fields)

    def _set_up(self, name: str, fixture: Function) -> Value:
        """Follow a fixture up to the statement that yields, and leave the rest for later."""
        machine = self._machine
        names = [parameter.name for parameter in fixture.definition.parameters]
        if self._this is not None and names[:1] == ["self"]:
            fixture, names = machine.bound(fixture, self._this), names[1:]
        named = {n: self.value(n, name) for n in names}
        scope = machine.bind(fixture, Arguments([], named))
        body = fixture.definition.body.parts[0]
        end = fixture.definition.before_yield
        given: list[tuple[Value, dict[str, Patch]]] = []

        def follow(parts: tuple[Code, ...]) -> Value:
            def on_yield(value: Value) -> None:
                given.append((value, dict(machine.patches)))

            code = body._replace(parts=parts)
            return machine.branch(None, lambda: machine.resume(fixture, code, scope, on_yield))[0]

        def start() -> tuple[Value, tuple[tuple[str, Value], ...] | None]:
            """Its value, and the variables that it leaves for its teardown if it has one."""
            result = follow(body.parts[:end])
            if given:
                result, machine.patches = given[0]
            own = tuple(item for item in scope.names.items() if item[0] != "request")
            return result, own if given and body.parts[end:] else None

        inputs = tuple(
            (value.kind.member("param"), self._node.kind.member(_LABELS))
            if n == "request"
            else value
            for n, value in named.items()
        )
        result, variables = replayed(machine, fixture, inputs, start, OF_ONE_TEST)
        if variables is not None:
            scope.names.update(variables)
            machine.cleanups.append(lambda: follow(body.parts[end:]))
        return result
