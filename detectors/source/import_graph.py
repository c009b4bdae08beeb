"""Which of the project's files a file loads, directly or through others.

Import lines are read with a pattern, since a search may cross thousands of unchanged files.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from redhand.analysis.protocol import Change
from redhand.paths import is_third_party

from ..syntax import Language, language_of, module_paths
from .texts import Texts

_PYTHON = (
    r"(?m)^[ \t]*(?:from +([\w.]+) +)?import +(\([^)]*\)|[^\n#;]*)"
    r"|(?:import_module|__import__|importorskip)\(\s*['\"]([\w.]+)"
)
_JAVASCRIPT = r"(?:from|import|require)\s*\(?\s*['\"]([^'\"\n]+)['\"]"


def module_name(path: str) -> str:
    """What an import calls this file."""
    folder, name = posixpath.split(posixpath.splitext(path)[0])
    return posixpath.basename(folder) if name in ("__init__", "index") else name


class ImportGraph:
    """Old and new imports alike, read only as far as asked. Get it by `change.shared`."""

    def __init__(self, change: Change) -> None:
        self._paths = {*change.before.paths(), *change.paths}
        self._texts = Texts(change, (), with_new=True)
        self._imports: dict[str, list[str]] = {}
        self._dead_ends: dict[str, set[str]] = defaultdict(set)
        self._named: dict[str, list[str]] = defaultdict(list)
        for path in self._paths:
            if language_of(path) not in (None, Language.BASH) and not is_third_party(path):
                self._named[module_name(path.replace("/src/index.", "/index."))].append(path)

    def loads(self, starts: Iterable[str], target: str) -> bool:
        dead_ends = self._dead_ends[target]
        queue = [path for path in starts if path not in dead_ends]
        seen = set(queue)
        for path in queue:
            imported = self.imports(path)
            if target in imported:
                return True
            queue += [other for other in imported if other not in seen and other not in dead_ends]
            seen.update(imported)
        dead_ends.update(seen)
        return False

    def imports(self, path: str) -> list[str]:
        if path not in self._imports:
            modules = set(_modules(path, self._texts[path])) if language_of(path) else ()
            found = (p for module in modules for p in self._resolve(path, module))
            self._imports[path] = sorted(set(found))
        return self._imports[path]

    def _resolve(self, importer: str, module: str) -> list[str]:
        """By the language's rules; else by name, as a search path or an alias would have it."""
        if exact := [p for p in module_paths(importer, module) if p in self._paths]:
            return exact[:1]
        if importer.endswith(".py"):
            ending = rf"(.*/)?{module.replace('.', '/')}(?:/__init__)?\.py"
            found = (re.fullmatch(ending, p) for p in self._named.get(module.split(".")[-1], ()))
            return [m[0] for m in found if m and f"{m[1]}__init__.py" not in self._paths]
        alike = (p for p in self._named.get(module_name(module), ()) if not p.endswith(".py"))
        return [p for p in alike if "/" in module or "/index." in p]


def _modules(path: str, text: str) -> Iterator[str]:
    if not path.endswith(".py"):
        yield from re.findall(_JAVASCRIPT, text)
        return
    for package, names, loaded in re.findall(_PYTHON, text):
        joint = "." if package.strip(".") else ""
        for name in [loaded] if loaded else re.findall(r"(?:^|[,(\n])\s*([\w.]+|\*)", names):
            module = package if name == "*" else package + joint + name
            while module.strip("."):  # The packages above a module are loaded with it.
                yield module
                module = re.sub(r"(?<=\w)\.\w+$|\w+$|\.$", "", module)
            yield from [module] if module else ()
