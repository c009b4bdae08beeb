"""Which of the project's files a file loads, directly or through others."""

from collections import defaultdict
from collections.abc import Iterable

from redhand.analysis.protocol import Change

from ..languages.base import Pack, pack_of
from ..languages.imports import Modules
from .texts import Texts


class ImportGraph:
    """Old and new imports alike, read only as far as asked. Get it by `change.shared`."""

    def __init__(self, change: Change) -> None:
        self._paths = {*change.before.paths(), *change.paths}
        self._texts = Texts(change, (), with_new=True)
        self._imports: dict[str, list[str]] = {}
        self._dead_ends: dict[str, set[str]] = defaultdict(set)
        self._modules: dict[Pack, Modules] = {}

    def modules(self, pack: Pack) -> Modules:
        if pack not in self._modules:
            self._modules[pack] = pack.modules(self._paths, pack.language.grammars)
        return self._modules[pack]

    def loaded_with(self, test: str) -> Iterable[str]:
        """What a runner loads for this test unasked, if it exists."""
        pack = pack_of(test)
        return self.modules(pack).loaded_with(test) if pack else ()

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
            pack = pack_of(path)
            found = self.modules(pack).loaded_by(path, self._texts[path]) if pack else ()
            self._imports[path] = sorted(set(found))
        return self._imports[path]
