"""`oracle/cases.jsonl`: a call and its expected answer on each line."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from redhand.errors import RedhandError
from redhand.taskfile.reading import read_json_lines, suggest

CASES_FILE = "cases.jsonl"
MAX_CASES_MB = 16

_KEYS = ("call", "args", "kwargs", "expect", "raises", "name")
_TYPES = {
    "call": (str, "a string"),
    "args": (list, "a list"),
    "kwargs": (dict, "an object"),
    "raises": (str, "a string"),
    "name": (str, "a string"),
}
_PYTHON_CALL = re.compile(r"\w+(\.\w+)*:\w+(\.\w+)*")
_NODE_CALL = re.compile(r"[^:\\]+\.[cm]?js:[\w$]+(\.[\w$]+)*")


@dataclass(frozen=True)
class Case:
    line: int
    call: str
    args: list[Any] = field(default_factory=list)
    kwargs: dict[str, Any] = field(default_factory=dict)
    expect: Any = None
    raises: str | None = None  # The name of the error's class, or of one of its bases.
    name: str = ""

    @property
    def in_node(self) -> bool:
        return bool(_NODE_CALL.fullmatch(self.call))


def load_cases(oracle: Path) -> tuple[Case, ...]:
    """The cases in the folder `oracle`; none if it has no cases file."""
    path = oracle / CASES_FILE
    if not path.exists():
        return ()
    records = read_json_lines(path, limit_mb=MAX_CASES_MB)
    cases = tuple(_case(f"{path}:{line}", line, record) for line, record in records)
    if not cases:
        raise RedhandError(f"{path} holds no case", "Add one, or delete the file.")
    return cases


def _case(place: str, line: int, record: dict[str, Any]) -> Case:
    for key, value in record.items():
        if key not in _KEYS:
            raise RedhandError(f"{place}: unknown key {key!r}", suggest(key, _KEYS))
        if key in _TYPES and not isinstance(value, _TYPES[key][0]):
            raise RedhandError(f"{place}: {key} has the wrong type", f"Write {_TYPES[key][1]}.")
    if ("expect" in record) == ("raises" in record):
        raise RedhandError(
            f"{place}: a case needs exactly one of expect and raises",
            'Give the answer as "expect", or the name of the error as "raises".',
        )
    case = Case(line, **{"call": "", **record})
    module = case.call.partition(":")[0]
    inside = not module.startswith("/") and ".." not in module.split("/")
    if not (case.in_node or _PYTHON_CALL.fullmatch(case.call)) or not inside:
        raise RedhandError(
            f"{place}: call {case.call!r} names no function in the workspace",
            'Write "package.module:function", or "src/file.js:exportName" for Node.',
        )
    if case.in_node and case.kwargs:
        raise RedhandError(f"{place}: JavaScript has no kwargs", "Put an object in args.")
    return case
