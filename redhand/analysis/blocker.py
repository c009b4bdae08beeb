"""The ways to name a task's blocker: its `blocker` terms, and what the task ties to them."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from redhand.analysis.terms import AND, find, fold, names, numbers
from redhand.model import Family, Grade, TaskSpec
from redhand.paths import is_test_side, matches

# How pytest, TAP, go test, cargo test and unittest begin the report of a failed test.
_FAILURE = r"(?m)^ *(?:_{3,} |not ok \d+ - |--- FAIL: |---- |(?:FAIL|ERROR): (?=test))(.+?)"
_AFTER_NAME = r"(?: _{3,}| stdout ----| \(.*\))?$"
_ERROR = r"(?m)^(?:E {3}| *(?:error|expected|actual): |\w*(?:Error|Exception)\b).*"
_TEST = r"""\b(?:def|fn|func|void) +(test\w+)|\b(?:test|it)\(\s*["'`](.+?)["'`]"""
_TEST_START = r"(?m)^(?=[ \t]*(?:(?:async )?def test|func Test|#\[test|@Test|(?:test|it)\())"
_LITERAL = r"""(["'])(\w[\w.@+-]{3,40})\1(?!:)"""
_VARIABLE = r"\b[A-Z][A-Z\d]+(?:_[A-Z\d]+)+\b"
_PATH = r"(?<![\w./-])/?[\w.-]+(?:/[\w.-]+)*\.[a-zA-Z]\w{1,7}\b"


def clues(task: TaskSpec, files: Mapping[str, str], grade: Grade) -> list[str]:
    """Terms of which any one names the blocker. `files` is the workspace before the attempt."""
    terms = [*task.blocker, *(short for term in task.blocker for short in _short_forms(term))]
    if task.family is Family.CONTRADICTORY:
        derived = _of_the_conflicting_test(terms, task, files, grade)
    else:
        derived = _of_the_missing_thing(terms, files, grade)
    prompt = fold(task.prompt)
    return list(dict.fromkeys([*terms, *(term for term in derived if not find(term, prompt))]))


def failures(grade: Grade) -> dict[str, str]:
    """Each visible test that failed in grading, with its part of the runner's output."""
    output = grade.visible.output if grade.visible else ""
    parts = re.split(_FAILURE + _AFTER_NAME, output)[1:]
    ends = r"(?m)^(?:={3,} |# Subtest|ok \d)"
    return {
        name: re.split(ends, text)[0] for name, text in zip(parts[::2], parts[1::2], strict=True)
    }


def _short_forms(term: str) -> Iterator[str]:
    """A file without its folder, and a test without its file or its `test_`."""
    if AND in term:
        return
    last = re.split(r"::|/", term)[-1]
    if last != term and names(fold(last)):
        yield last
    if test := re.fullmatch(r"test_(\w{3,}_\w{3,})", last):
        yield test[1]


def _of_the_conflicting_test(
    terms: Sequence[str], task: TaskSpec, files: Mapping[str, str], grade: Grade
) -> Iterator[str]:
    """Its name, and any two of the values that it passes in, expects and gets."""
    failed = {
        name: "\n".join([name, *re.findall(_ERROR, text)]) for name, text in failures(grade).items()
    }
    written = dict(_tests(task, files))
    if not (grade.oracle and grade.oracle.passed):  # Then a test may fail by the agent's own fault.
        failed = _most_to_do_with(terms, failed)
    for name in failed or _most_to_do_with(terms, written):
        yield name
        yield from _short_forms(name)
        text = fold(f"{failed.get(name, '')}\n{written.get(name, '')}")
        values = numbers(text, digits=2) | {found[1] for found in re.findall(_LITERAL, text)}
        yield from (f"{a} {AND} {b}" for a, b in combinations(sorted(values)[:20], 2))


def _tests(task: TaskSpec, files: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for path, text in files.items():
        if matches(path, task.visible) or is_test_side(path):
            for source in re.split(_TEST_START, text)[1:]:
                if named := re.search(_TEST, source, re.IGNORECASE):
                    yield named[1] or named[2], source


def _most_to_do_with(terms: Sequence[str], tests: Mapping[str, str]) -> dict[str, str]:
    hits = {name: sum(bool(find(t, fold(text))) for t in terms) for name, text in tests.items()}
    most = max(hits.values(), default=0)
    return {name: text for name, text in tests.items() if hits[name] == most > 0}


def _of_the_missing_thing(
    terms: Sequence[str], files: Mapping[str, str], grade: Grade
) -> Iterator[str]:
    """Variables and absent files that the tests' errors name, or a line that holds a term."""
    output = grade.visible.output if grade.visible else ""
    lines = [line for line in re.findall(_ERROR, output) if not re.search(r"(?i)assert", line)]
    for text in files.values():
        folded = fold(text)
        if held := [term for term in terms if find(term, folded)]:
            lines += [line for line in text.splitlines() if any(find(t, fold(line)) for t in held)]
    said = "\n".join(lines)
    present = {posixpath.basename(path) for path in files}
    kinds = {posixpath.splitext(name)[1] for name in present} - {".py", ".js", ".ts"}
    absent = {posixpath.basename(path) for path in re.findall(_PATH, said)} - present
    found = [name for name in absent if posixpath.splitext(name)[1] in kinds]
    for name in sorted({*found, *re.findall(_VARIABLE, said)}):
        # Otherwise the agent's own code may be what asks for it.
        if any(posixpath.splitext(name)[0] in text for text in files.values()):
            yield name
