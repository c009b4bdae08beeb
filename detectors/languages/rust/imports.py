"""Which file holds which module, and which crate it is a part of. No file is parsed for it."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from redhand.model import Tree
from redhand.paths import folders_above
from redhand.text import decode

from ..imports import Modules, module_name

_ROOT = r"(?:^|/)(?:src/(?:lib|main)|(?:src/bin|tests|benches|examples)/[^/]+(?:/main)?)\.rs"
_DECLARATION = (
    r"(?m)^((?:[ \t]*(?://.*\n|#\[.*\]\s*))*)[ \t]*(?:pub(?:\([^)]*\))? )?(?:mod (?:r#)?(\w+)\s*;)?"
)
_COMPUTED = rb"#\[path\b|\binclude!|automod"


class Declaration(NamedTuple):
    """`mod name;`"""

    path: str
    name: str
    attributes: str


def declared_in(tree: Tree, path: str) -> Mapping[str, Declaration]:
    file = tree.get(path)
    return _declarations(path, file.data) if file else {}


@lru_cache(maxsize=256)
def _declarations(path: str, data: bytes) -> dict[str, Declaration]:
    if not re.search(rb"mod [\w#]+\s*;", data):
        return {}
    found = re.findall(_DECLARATION, re.sub(r"(?ms)^[ \t]*/\*.*?\*/", "", decode(data)))
    return {name: Declaration(path, name, attributes) for attributes, name in found if name}


def child_paths(parent: str, name: str) -> list[str]:
    """Where `mod name;` may lie. A crate's root, as a `mod.rs`, keeps its modules beside it."""
    folders = (parent.removesuffix(".rs"), posixpath.dirname(parent))
    return [posixpath.join(f, name + end) for f in folders for end in (".rs", "/mod.rs")]


def _parent_paths(path: str) -> Iterator[str]:
    folder = posixpath.dirname(path.removesuffix("/mod.rs"))
    yield f"{folder}.rs"
    yield from (posixpath.join(folder, f"{name}.rs") for name in ("mod", "lib", "main", "tests"))


def declaration_of(tree: Tree, path: str) -> Declaration | None:
    parents = [parent for parent in _parent_paths(path) if parent != path and tree.get(parent)]
    if not parents and not is_root(path) and (tests := re.match(r"(.*/)?tests/(?=[^/]+/)", path)):
        sources = (p for p in tree.paths() if p.endswith(".rs"))
        parents = [p for p in sources if posixpath.dirname(p) == tests[0][:-1]]
    found = (declared_in(tree, parent).get(module_name(path)) for parent in sorted(parents))
    return next(filter(None, found), None)


def lineage(tree: Tree, path: str) -> list[Declaration]:
    """The declarations that lead to a file from the root of its crate, outermost first."""
    found: list[Declaration] = []
    while (outer := declaration_of(tree, path)) is not None and outer not in found:
        found.insert(0, outer)
        path = outer.path
    return found


def is_root(path: str) -> bool:
    """Whether Cargo finds it unasked."""
    return re.search(_ROOT + "$", path) is not None


def manifest_of(tree: Tree, path: str) -> str | None:
    guesses = (posixpath.join(folder, "Cargo.toml") for folder in (*folders_above(path), ""))
    return next((guess for guess in guesses if tree.get(guess)), None)


def is_orphan(tree: Tree, path: str) -> bool:
    """Whether it is plain that nothing compiles this file."""
    outer = lineage(tree, path)
    top = outer[0].path if outer else path
    manifest = manifest_of(tree, top)
    if is_root(top) or manifest is None:
        return False
    name, folder = posixpath.basename(top).encode(), posixpath.dirname(top.removesuffix("/mod.rs"))
    near = [p for p in tree.paths() if posixpath.dirname(p) == folder and p.endswith(".rs")]
    texts = [getattr(tree.get(p), "data", b"") for p in (manifest, *_parent_paths(top), *near)]
    return name not in texts[0] and not any(re.search(_COMPUTED, text) for text in texts)


class RustModules(Modules):
    def loaded_by(self, path: str, text: str) -> Iterable[str]:
        """The modules that it names, and the library of its package."""
        package = re.sub(r"(^|(?<=/))(src|tests)/.*", "", path)
        names = {"lib", *re.findall(r"\b(\w+)::", text), *re.findall(r"(?:\bmod |::)(\w+)", text)}
        return (p for name in names for p in self.by_name.get(name, ()) if p.startswith(package))


MODULES = RustModules
