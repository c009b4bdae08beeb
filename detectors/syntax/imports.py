"""What the names in a file stand for, so that an alias does not hide a call."""

import posixpath
from collections.abc import Iterator

from tree_sitter import Node

from redhand.syntax import text_of, walk

from ..languages.imports import Import as Import

_SCRIPT_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts")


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
