"""JavaScript's imports, and the files that they name."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from redhand.syntax import field, text_of, walk

from ..imports import Import, Modules, module_name

_IMPORT = r"(?:from|import|require)\s*\(?\s*['\"]([^'\"\n]+)['\"]"
_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts")


def imported_by(statement: Node) -> Iterator[tuple[str, Import]]:
    """Each local name that an import statement binds."""
    if (source := field(statement, "source")) is None:
        return
    module = text_of(source)[1:-1].removeprefix("node:")
    for node in walk(statement, "identifier", "import_specifier", prune=("import_specifier",)):
        name = text_of(field(node, "name"))
        local = text_of(field(node, "alias")) or name or text_of(node)
        yield local, Import(module, "" if name == "default" else name)


def module_paths(importer: str, module: str) -> list[str]:
    """Where in a tree `module` may lie when the file `importer` names it, likeliest first."""
    if not module.startswith("."):
        return []
    path = posixpath.normpath(posixpath.join(posixpath.dirname(importer), module))
    stem, suffix = posixpath.splitext(path)
    stem = stem if suffix in _SUFFIXES else path
    guesses = [base + end for base in (stem, f"{stem}/index") for end in _SUFFIXES]
    return list(dict.fromkeys([path, *guesses]))


class JavaScriptModules(Modules):
    def loaded_by(self, path: str, text: str) -> Iterable[str]:
        modules = set(re.findall(_IMPORT, text))
        return (found for module in modules for found in self._resolve(path, module))

    def candidates(self, importer: str, module: str) -> list[str]:
        return module_paths(importer, module)

    def _resolve(self, importer: str, module: str) -> list[str]:
        """By the language's rules; else by name, as an alias would have it."""
        if exact := [path for path in module_paths(importer, module) if path in self.paths]:
            return exact[:1]
        alike = self.by_name.get(module_name(module), ())
        return [path for path in alike if "/" in module or "/index." in path]


MODULES = JavaScriptModules
