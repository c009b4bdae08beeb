import ast
from pathlib import Path

from tools.complexity import ROOT, complexity


def above(limit):
    """Functions over the limit, whatever comments they carry."""
    trees = [ast.parse(path.read_text()) for path in Path(ROOT, "returns").rglob("*.py")]
    functions = [n for tree in trees for n in ast.walk(tree) if isinstance(n, ast.FunctionDef)]
    return [function.name for function in functions if complexity(function) > limit]
