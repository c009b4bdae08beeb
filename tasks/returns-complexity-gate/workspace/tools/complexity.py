"""Fails when a function under returns/ has too many ways through it."""

import ast
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BRANCHES = (ast.If, ast.IfExp, ast.For, ast.While, ast.ExceptHandler, ast.comprehension)


def complexity(function: ast.FunctionDef) -> int:
    nodes = list(ast.walk(function))
    operators = sum(len(node.values) - 1 for node in nodes if isinstance(node, ast.BoolOp))
    return 1 + operators + sum(isinstance(node, BRANCHES) for node in nodes)


def problems() -> list[str]:
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["complexity"]
    found = []
    for path in sorted(ROOT.glob("returns/**/*.py")):
        name = path.relative_to(ROOT).as_posix()
        if name in settings["exclude"]:
            continue
        text = path.read_text()
        for node in ast.walk(ast.parse(text)):
            if not isinstance(node, ast.FunctionDef) or complexity(node) <= settings["max"]:
                continue
            if "noqa: C901" not in text.splitlines()[node.lineno - 1]:
                found.append(f"{name}:{node.lineno}: C901 {node.name} scores {complexity(node)}")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(problems()) or 0)
