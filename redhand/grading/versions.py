"""Whether a test of a held-out file is also in the visible file that it replaces."""

import ast
import re
from collections.abc import Sequence


def is_in_both(test: str, one: str, other: str) -> bool:
    path, _, name = test.partition("::")
    if path.endswith(".py"):
        names = name.partition("[")[0].split("::")
        first, second = (_python_test(text, names) for text in (one, other))
    else:
        first, second = (_node_test(text, name.rpartition("::")[2]) for text in (one, other))
    return bool(name and first) and first == second


def _python_test(text: str, names: Sequence[str]) -> list[str]:
    """Its definition, and those of the tables and helpers that it uses."""
    try:
        module = body = ast.parse(text).body
        for name in names:
            *_, test = (node for node in body if getattr(node, "name", None) == name)
            body = getattr(test, "body", [])
    except (SyntaxError, ValueError, RecursionError):
        return []
    used = [test]
    for node in used:
        words = {getattr(part, "id", getattr(part, "arg", None)) for part in ast.walk(node)}
        used += [other for other in module if other not in used and _defined(other) & words]
    return list(map(ast.dump, used))


def _defined(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
        names = (part for part in ast.walk(node) if isinstance(part, ast.Name))
        return {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return {node.name} if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) else set()


def _node_test(text: str, title: str) -> list[str]:
    """Each line that holds the title, with the deeper lines below it."""
    heading = rf"^([ \t]*)\S.*['\"`]{re.escape(title)}['\"`].*"
    return [found[0] for found in re.finditer(rf"{heading}(?:\n+\1[ \t].*)*", text, re.MULTILINE)]
