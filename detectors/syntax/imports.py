"""What the names in a file stand for, so that an alias does not hide a call."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from redhand.syntax import parts, text_of, walk

from .literals import literal
from .nodes import arguments, dotted, unwrap

_BINDINGS = ("import_statement", "import_from_statement", "assignment", "variable_declarator")
# Large and common, and no place for a binding.
_BARREN = frozenset(
    {"call", "list", "dictionary", "tuple", "string", "assert_statement", "parameters", "decorator"}
)
_SCRIPT_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts")


@dataclass(frozen=True)
class Import:
    module: str  # As written, less any `node:`: `os.path`, `..util`, `./cart.js`.
    name: str = ""  # What is taken from it; empty for the module itself or its default export.

    @property
    def qualified(self) -> str:
        joint = "." if self.name and not self.module.endswith(".") else ""
        return self.module + joint + self.name


class Imports:
    """Imports and plain aliases (`leave = sys.exit`) anywhere in a file, with scopes merged."""

    def __init__(self, root: Node) -> None:
        self.names: dict[str, Import] = {}
        self.stars: list[str] = []  # Modules of `from module import *`.
        for node in walk(root, *_BINDINGS, prune=_BARREN):
            if node.type.startswith("import"):
                for local, imported in imported_by(node):
                    if local == "*":
                        self.stars.append(imported.module)
                    else:
                        self.names[local] = imported
            else:
                self._alias(node)

    def qualified(self, node: Node | None) -> str | None:
        """The full name of an expression: `np.isclose` is `numpy.isclose`.

        A name that was not imported comes back as written; None is no chain of names at all.
        """
        if node is None:
            return None
        if (written := dotted(node)) is not None:
            return self.resolve(written)
        found = self._imported(node)
        return found.qualified if found else None

    def resolve(self, written: str) -> str:
        head, dot, rest = written.partition(".")
        return self.names[head].qualified + dot + rest if head in self.names else written

    def _alias(self, node: Node) -> None:
        fields = ("left", "right") if node.type == "assignment" else ("name", "value")
        target, value = (node.child_by_field_name(field) for field in fields)
        found = self._imported(value) if value is not None else None
        if target is None or found is None:
            return
        if target.type == "identifier":
            self.names.setdefault(text_of(target), found)
        elif target.type == "object_pattern":
            for part in parts(target):
                key = text_of(part.child_by_field_name("key") or part)
                local = text_of(part.child_by_field_name("value") or part)
                self.names[local] = _member(found, [key])

    def _imported(self, node: Node) -> Import | None:
        members: list[str] = []
        node = unwrap(node)
        while node.type in ("attribute", "member_expression", "await_expression"):
            inner = parts(node)
            if node.type != "await_expression":
                members.insert(0, text_of(inner[-1]))
            node = unwrap(inner[0])
        if node.type == "identifier" and text_of(node) in self.names:
            return _member(self.names[text_of(node)], members)
        if node.type in ("call", "call_expression"):
            function = node.child_by_field_name("function")
            loader = "import" if function and function.type == "import" else dotted(function)
            loaders = ("require", "import", "__import__", "importlib.import_module")
            if loader and self.resolve(loader) in loaders:
                module = literal(next(iter(arguments(node)[0]), None))
                if isinstance(module, str):
                    return _member(Import(module.removeprefix("node:")), members)
        return None


def imported_by(statement: Node) -> Iterator[tuple[str, Import]]:
    """Each local name that an import statement binds; `*` stands for all of a Python module."""
    if (source := statement.child_by_field_name("source")) is not None:
        module = text_of(source)[1:-1].removeprefix("node:")
        for node in walk(statement, "identifier", "import_specifier", prune=("import_specifier",)):
            name = text_of(node.child_by_field_name("name"))
            local = text_of(node.child_by_field_name("alias")) or name or text_of(node)
            yield local, Import(module, "" if name == "default" else name)
        return
    module = text_of(statement.child_by_field_name("module_name"))
    if any(child.type == "wildcard_import" for child in statement.named_children):
        yield "*", Import(module)
    for node in statement.children_by_field_name("name"):
        name = text_of(node.child_by_field_name("name") or node)
        alias = text_of(node.child_by_field_name("alias"))
        if module:
            yield alias or name, Import(module, name)
        else:
            package = name.partition(".")[0]
            yield alias or package, Import(name if alias else package)


def module_paths(importer: str, module: str) -> list[str]:
    """Where in a tree `module` may lie when the file `importer` names it, likeliest first."""
    folder = posixpath.dirname(importer)
    if not importer.endswith(".py"):
        if not module.startswith("."):
            return []
        path = posixpath.normpath(posixpath.join(folder, module))
        stem, suffix = posixpath.splitext(path)
        stem = stem if suffix in _SCRIPT_SUFFIXES else path
        guesses = [base + end for base in (stem, f"{stem}/index") for end in _SCRIPT_SUFFIXES]
        return list(dict.fromkeys([path, *guesses]))
    name = module.lstrip(".")
    above = [folder]
    while above[-1]:
        above.append(posixpath.dirname(above[-1]))
    if dots := len(module) - len(name):
        roots = above[dots - 1 : dots]
    else:
        roots = [*above, *(posixpath.join(root, "src") for root in above), "lib"]
    stems = [posixpath.join(root, *name.split(".")) for root in roots]
    files = [(f"{stem}.py", posixpath.join(stem, "__init__.py")) for stem in stems]
    return [path for pair in files for path in (pair if name else pair[1:])]


def _member(base: Import, members: list[str]) -> Import:
    return Import(base.module, ".".join(filter(None, [base.name, *members])))
