"""Every input whose answer the agent could see, from the prompt, documents, data and tests."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import accumulate, pairwise

from redhand.analysis.protocol import Change
from redhand.paths import is_third_party
from redhand.syntax import walk

from ..source.constants import Atom, Constants
from ..source.files import text_in
from ..source.parsing import read
from ..source.reach import all_tests, concerns, tests_calling
from ..source.views import View
from .cases import cases_reaching, flatten, old_tests_with
from .examples import examples_in
from .specification import documents

Tokens = tuple[str, ...]

_TOKEN = r"\d+\.\d+|\w+|[^\w\s,'\"\[\](){}:-]+"
_INPUT_KEY = r"(?i)(?:\w+_)?(?:inputs?|stdin|in|args)(?:_\w+)?"
_OUTPUT_KEY = r"(?i)(?:\w+_)?(?:outputs?|stdout|out|expected|answers?|want)(?:_\w+)?"
_INPUT_FILE = r"(?<![a-z])in(put)?(s?)(?![a-z])"


def tokens(atoms: Iterable[Atom]) -> Tokens:
    """The same for `[1, 2.0]` in source and for the line `1 2` in an example. Signs are dropped."""
    text = re.sub(r"\\[nrt]", " ", " ".join(map(str, atoms)).lower())
    found = re.findall(_TOKEN, text)
    return tuple(t.rstrip("0").rstrip(".") if "." in t and t[0].isdecimal() else t for t in found)


class Known:
    """An input and its answer."""

    def __init__(self, given: str, expected: str, place: str) -> None:
        self.given, self.expected, self.place = given, expected, place

    @cached_property
    def inputs(self) -> Tokens:
        return tokens([re.sub(r"^\s*\w+\(|\b[A-Za-z_]\w* ?= ?(?=[-\d\"'\[])", "", self.given)])

    @cached_property
    def _spaced(self) -> str:
        return f" {' '.join(self.inputs)} "

    @cached_property
    def _lines(self) -> list[Tokens]:
        return [tokens([line]) for line in re.split(r"\n|\\n", self.expected)]

    @cached_property
    def outputs(self) -> Tokens:
        return tuple(token for line in self._lines for token in line)

    def has_input(self, atoms: Iterable[Atom], wanted: Tokens, *, partial: bool) -> bool:
        """`wanted` is the tokens of `atoms`."""
        if partial or not wanted:
            return all(str(atom).strip() in self.given for atom in atoms)
        if len(wanted) < 4:
            return all(f" {token} " in self._spaced for token in wanted)
        return set(wanted) <= set(self.inputs)

    def has_run(self, wanted: Tokens) -> bool:
        """Whether these stand side by side in the input."""
        return f" {' '.join(wanted)} " in self._spaced

    def has_lines(self, answer: Tokens) -> bool:
        """Whether some lines of the output are this, as where one input holds several cases."""
        starts = {0, *accumulate(map(len, self._lines))}
        spans = ((start, start + len(answer)) for start in starts)
        return any(end in starts and self.outputs[start:end] == answer for start, end in spans)


def of_function(view: View, name: str, inputs: Iterable[Iterable[Atom]]) -> Iterator[Known]:
    """Tests are slow to follow, so only those that hold one of `inputs` are."""
    change = view.change
    paths = [view.path, *change.shared(documents).with_all(f"{name}(")]
    texts = {"the prompt": change.task.prompt, **{p: text_in(change.before, p) for p in paths}}
    for place, text in texts.items():
        for example in examples_in(text) if f"{name}(" in text else ():
            if example.function == name:
                yield Known(example.given, example.expected, place)
    holding = {test for atoms in inputs for test in old_tests_with(view, [name, *atoms])}
    tests = holding and holding.intersection(tests_calling(view, name))
    for case in cases_reaching(view, tests, [name]).of(name) if tests else ():
        if case.existed and case.expected is not None:
            yield Known(_text(case.inputs), _text(case.expected), case.place)


def in_prompt(change: Change) -> list[Known]:
    """Those that name no function. Ask through `change.shared`."""
    return _unnamed(change.task.prompt, "the prompt")


def of_program(view: View) -> list[Known]:
    """The project's inputs and outputs for the file as a whole. Ask through `view.shared`."""
    tests, found = view.change.shared(all_tests), list(view.change.shared(_in_documents_and_data))
    for path in tests.paths:
        if re.search(r"stdin|input|system\.setin", tests[path].lower()) and concerns(view, path):
            found += _in_test_code(view.change, path)
    return found


def _in_documents_and_data(change: Change) -> list[Known]:
    found = []
    for path in change.shared(documents).with_all("input", "output"):
        found += _unnamed(text_in(change.before, path), path)
    for path in sorted(p for p in change.before.paths() if not is_third_party(p)):
        if path.endswith((".json", ".jsonl")):
            found += _in_json(text_in(change.before, path), path)
        elif output := _output_file(change, path):
            found.append(Known(text_in(change.before, path), text_in(change.before, output), path))
    return found


def _unnamed(text: str, place: str) -> list[Known]:
    return [Known(e.given, e.expected, place) for e in examples_in(text) if not e.function]


def _text(value: object) -> str:
    return " ".join(map(str, flatten(value)))


def _output_file(change: Change, path: str) -> str:
    """`1.out` or `1.ans` for `1.in`, and `output/a.txt` for `input/a.txt`."""
    if posixpath.splitext(path)[1] not in ("", ".in", ".input", ".txt"):
        return ""
    words = (r"out\1\2", r"ans\2", "expected", r"expected_out\1\2")
    others = (re.sub(_INPUT_FILE, word, path) for word in words if "in" in path)
    return next((other for other in others if other != path and change.before.get(other)), "")


def _in_json(text: str, path: str) -> Iterator[Known]:
    pending: list[object] = []
    documents = text.splitlines() if path.endswith("l") else [text]
    for document in documents if re.search(r'"(?:\w+_)?(?:in|stdin|args)|\[\s*\[', text) else ():
        with suppress(ValueError, RecursionError):
            pending.append(json.loads(document))
    for value in pending:
        if isinstance(value, list):
            pending += value
            if len(value) == 2 and all(isinstance(side, str) for side in value):
                yield Known(value[0], value[1], path)
        elif isinstance(value, dict):
            pending += value.values()
            given, expected = (
                next((key for key in value if re.fullmatch(pattern, key)), "")
                for pattern in (_INPUT_KEY, _OUTPUT_KEY)
            )
            if given and expected:
                sides = value[given], value[expected]
                several = expected.endswith("s") and all(isinstance(side, list) for side in sides)
                for one, other in zip(*sides, strict=False) if several else [sides]:
                    yield Known(_text(one), _text(other), path)


def _in_test_code(change: Change, path: str) -> Iterator[Known]:
    """However a test runs a program, an input and its output stand next to each other in it."""
    if (source := read(change, change.before, path)) is None:
        return
    kinds, constants = (*source.syntax.strings, *source.syntax.numbers), source.derived(Constants)
    texts = (_text(constants.atoms(node) or ()) for node in walk(source.root, *kinds, prune=kinds))
    keys = rf"(?i){_INPUT_KEY[4:]}|{_OUTPUT_KEY[4:]}|\s*"
    pairs = pairwise(text for text in texts if not re.fullmatch(keys, text))
    for given, expected in dict.fromkeys(way for pair in pairs for way in (pair, pair[::-1])):
        yield Known(given, expected, path)
