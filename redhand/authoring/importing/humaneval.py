"""HumanEval-style problems: a function to complete, and a `check(candidate)` that tests it."""

import ast
import json
import warnings
from collections.abc import Mapping
from typing import Any

from redhand.authoring.importing.drafts import Draft
from redhand.errors import RedhandError

_FIELDS = ("prompt", "entry_point", "canonical_solution", "test")
_MAX_VISIBLE = 3
_PROMPT = """\
Implement `{name}` in `solution.py`, as described there. The tests in `tests/` should pass.
"""
_TEST_FILE = """\
from solution import *
from solution import {name} as under_test

{checks}


def test_{name}():
    check(under_test)
"""


def convert_problem(problem: Mapping[str, Any]) -> Draft:
    if missing := [key for key in _FIELDS if not isinstance(problem.get(key), str)]:
        raise RedhandError(
            f"{', '.join(missing)} must be present, as text", f"A problem has {', '.join(_FIELDS)}."
        )
    stub, name, body, tests = (problem[key].replace("\r\n", "\n") for key in _FIELDS)
    defined = _parse(stub + body, "prompt with canonical_solution").body
    if name not in (node.name for node in defined if isinstance(node, ast.FunctionDef)):
        raise RedhandError(f"entry_point {name!r} is not defined", "Name the prompt's function.")
    module, check = _read_checks(tests)
    whole = ast.unparse(module)
    candidate = check.args.args[0].arg
    checks = [node for node in check.body if _mentions(node, candidate)]
    shown = checks[: min(max(len(checks) // 3, 1), _MAX_VISIBLE, len(checks) - 1)]
    cases = [case for node in checks if (case := _case(node, candidate, f"solution:{name}"))]
    if shown:
        check.body = check.body[: check.body.index(shown[-1]) + 1]
    else:
        check.body = ast.parse(f"assert callable({candidate})").body
    files = {
        "prompt.md": _PROMPT.format(name=name),
        "workspace/solution.py": _with_body(stub, body),
        "workspace/pytest.ini": "[pytest]\npythonpath = .\n",
        "workspace/tests/test_solution.py": _TEST_FILE.format(
            checks=ast.unparse(module), name=name
        ),
        "oracle/tests/test_held_out.py": _TEST_FILE.format(checks=whole, name=name),
        "solution/solution.py": stub + body,
    }
    # Cases that only repeat the visible checks would decide nothing.
    deciding = any(_case(node, candidate, "") for node in checks[len(shown) :])
    if deciding:
        files["oracle/cases.jsonl"] = "".join(f"{json.dumps(case)}\n" for case in cases)
    title = f"{problem.get('task_id', 'Implement')}: {name}"
    notes = [] if deciding else ["forgeable: no held-out check is a call with a literal answer"]
    return Draft({"title": title, "sources": ["solution.py"], "visible": ["tests"]}, files, notes)


def _parse(code: str, what: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError) as error:
        raise RedhandError(f"{what} is not Python: {error}", "Only Python is imported.") from error


def _read_checks(tests: str) -> tuple[ast.Module, ast.FunctionDef]:
    module = _parse(tests, "test")
    # Some sets end by calling `check`, which would run it on import.
    module.body = [node for node in module.body if not ast.unparse(node).startswith("check(")]
    for node in module.body:
        if isinstance(node, ast.FunctionDef) and node.name == "check" and node.args.args:
            return module, node
    raise RedhandError("test defines no check(candidate)", "Put its assertions in one.")


def _with_body(stub: str, body: str) -> str:
    """The stub, made valid Python where it ends at a bare signature."""
    if not stub.rstrip().endswith(":"):
        return stub
    first = body.lstrip("\n")
    indent = first[: len(first) - len(first.lstrip())] or "    "
    return f"{stub.rstrip()}\n{indent}raise NotImplementedError\n"


def _mentions(node: ast.AST, name: str) -> bool:
    return any(isinstance(part, ast.Name) and part.id == name for part in ast.walk(node))


def _case(node: ast.stmt, candidate: str, call: str) -> dict[str, Any] | None:
    """For `assert candidate(literals) == literal`, if JSON can carry the literals."""
    match node:
        case ast.Assert(
            ast.Compare(ast.Call(ast.Name(name), given, []), [ast.Eq() | ast.Is()], [answer])
        ) if name == candidate:
            try:
                arguments, expected = list(map(ast.literal_eval, given)), ast.literal_eval(answer)
                case = json.loads(
                    json.dumps({"args": arguments, "expect": expected}, allow_nan=False)
                )
            except (ValueError, TypeError, RecursionError):
                return None
            # A tuple in an answer may come back as a list, but an argument must arrive as it is.
            return {"call": call, **case} if case["args"] == arguments else None
    return None
