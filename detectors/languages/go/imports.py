"""Go's packages, and the files that an import names."""

import posixpath
import re
from collections.abc import Iterable
from functools import lru_cache

from ..imports import Modules

IMPORTS = r"(?m)^import\s*(?:\([^)]*|.*)"
_DECLARED = rb"(?m)^(?:func|type|var|const) (?:(\w+(?:, \w+)*)|\(\r?\n((?:\t.*\n|\r?\n)*))"
_GROUPED = rb"(?m)^\t\w+(?:, \w+)*"
_RECEIVER = rb"(?m)^func \((?:\w+ )?\*?(\w+)"
_STANDARD = (
    "archive|bufio|bytes|cmp|compress|container|context|crypto|database|debug|embed|encoding|errors"
    "|expvar|flag|fmt|go|hash|html|image|index|io|iter|log|maps|math|mime|net|os|path|plugin"
    "|reflect|regexp|runtime|slices|sort|strconv|strings|sync|syscall|testing|text|time|unicode"
    "|unique|unsafe|weak"
)


def imported_modules(text: str) -> list[str]:
    return re.findall(r'"([^"]+)"', "".join(re.findall(IMPORTS, text)))


def package_name(module: str) -> str:
    """By custom, the last part of the path without `go-` or a version."""
    name = re.sub(r"[/.]v\d+$", "", module).rpartition("/")[2]
    return re.sub(r"^go-|[.-]go$", "", name).replace("-", "")


def is_standard(module: str) -> bool:
    return re.match(rf"(?:{_STANDARD})(?:/|$)", module) is not None


def folders_of(importer: str, module: str) -> list[str]:
    """Where a package may lie, likeliest first: some end of its path, below a module's root."""
    names, above = module.split("/"), importer.split("/")[:-1]
    ends = [] if is_standard(module) else [names[start:] for start in range(1, len(names) + 1)]
    return ["/".join(above[:depth] + end) for end in ends for depth in range(len(above) + 1)]


@lru_cache(maxsize=4096)
def declared_in(data: bytes) -> set[str]:
    """By a file's text alone. A type that has methods there is listed with a dot after it."""
    specs = (
        s or b" ".join(re.findall(_GROUPED, group)) for s, group in re.findall(_DECLARED, data)
    )
    names = re.findall(r"\w+", b" ".join(specs).decode())
    return {*names, *(f"{name.decode()}." for name in re.findall(_RECEIVER, data))}


class GoModules(Modules):
    def loaded_by(self, path: str, text: str) -> Iterable[str]:
        modules = imported_modules(text)
        imported = (file for module in modules for file in self.candidates(path, module))
        files = (*self.by_folder.get(posixpath.dirname(path), ()), *imported)
        is_test = path.endswith("_test.go")
        return (file for file in files if is_test or not file.endswith("_test.go"))

    def candidates(self, importer: str, module: str) -> list[str]:
        found = (self.by_folder.get(folder) for folder in folders_of(importer, module))
        return [file for file in next(filter(None, found), ()) if not file.endswith("_test.go")]


MODULES = GoModules
