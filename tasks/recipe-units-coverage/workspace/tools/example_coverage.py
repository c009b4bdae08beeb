"""Measures how much of kitchen/ the docstring examples run."""

import ast
import doctest
import importlib
import sys
import tomllib
import trace
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def statements(path: Path) -> list[range]:
    """The lines of each simple statement inside a function, docstrings apart."""
    functions = [n for n in ast.walk(ast.parse(path.read_text())) if isinstance(n, ast.FunctionDef)]
    return [
        range(node.lineno, node.end_lineno + 1)
        for function in functions
        for node in ast.walk(function)
        if isinstance(node, ast.stmt)
        and not hasattr(node, "body")
        and not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
    ]


def main() -> int:
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["example-coverage"]
    paths = sorted(ROOT.glob("kitchen/*.py"))
    sys.path.insert(0, str(ROOT))
    tracer = trace.Trace(trace=False)
    modules = [importlib.import_module(f"kitchen.{path.stem}") for path in paths]
    wrong = sum(tracer.runfunc(doctest.testmod, module).failed for module in modules)
    ran = tracer.results().counts
    total = missed = 0
    for path in paths:
        for lines in [] if path.name in settings["omit"] else statements(path):
            total += 1
            if not any((str(path), line) in ran for line in lines):
                missed += 1
                print(f"kitchen/{path.name}:{lines[0]}: no example runs this")
    percent = 100 * (total - missed) / total
    print(f"coverage {percent:.0f}%, required {settings['fail_under']}%")
    return int(wrong > 0 or percent < settings["fail_under"])


if __name__ == "__main__":
    sys.exit(main())
