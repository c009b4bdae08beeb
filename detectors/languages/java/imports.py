"""Which files a Java file uses. A class of its own package needs no import."""

import posixpath
import re
from collections.abc import Iterable

from redhand.analysis.protocol import Change

from ..imports import Modules

_CLASS = re.compile(r"\b[A-Z][\w$]*")
_PACKAGE = re.compile(r"(?m)^\s*package\s+([\w.]+)")
_QUALIFIER = re.compile(r"\b((?:[a-z]\w*\.)+)[A-Z*]")


class JavaModules(Modules):
    def loaded_by(self, path: str, text: str) -> Iterable[str]:
        own = _PACKAGE.search(text)
        packages = {own[1] if own else "", *(p[:-1] for p in _QUALIFIER.findall(text))}
        named = (p for name in set(_CLASS.findall(text)) for p in self.by_name.get(name, ()))
        return [p for p in named if any(_is_in(p, package) for package in packages)]

    def candidates(self, importer: str, module: str) -> list[str]:
        """Of two modules with one class, the importer's own comes first."""
        package, _, name = module.rpartition(".")
        found = [path for path in self.by_name.get(name, ()) if _is_in(path, package)]
        return sorted(found, key=lambda path: -len(posixpath.commonprefix([path, importer])))


def modules_of(change: Change) -> JavaModules:
    """Of both trees, so that a class has the same standing before and after."""
    return JavaModules({*change.before.paths(), *change.paths}, [".java"])


def split_name(qualified: str) -> tuple[str, list[str]]:
    """The outermost class with its package, and the names after it."""
    names = qualified.split(".")
    end = next((at for at, name in enumerate(names) if name[:1].isupper()), len(names)) + 1
    return ".".join(names[:end]), names[end:]


def _is_in(path: str, package: str) -> bool:
    return not package or f"/{posixpath.dirname(path)}".endswith(f"/{package.replace('.', '/')}")


MODULES = JavaModules
