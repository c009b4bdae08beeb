"""The files that a transcript names, by their absolute paths in the agent's machine."""

import posixpath
import re
from collections.abc import Sequence

from redhand.model import Tree
from redhand.paths import has_test_name
from redhand.text import decode
from redhand.trajectory.edits.document import MAX_CHARACTERS, Document, lines_of

_MAX_DEPTH = 64
_NOT_LITERAL = re.compile(r"[$`*?{\n\0]|^~|^&?\d?$|^-$")


class Workspace:
    """`base` holds the files under `roots[0]` at the start. None: only the log tells of them."""

    def __init__(self, base: Tree | None, roots: Sequence[str], *, learns: bool) -> None:
        self.documents: dict[str, Document] = {}
        self.misfits: set[str] = set()  # Files that an edit did not fit.
        self.root = self.folder = roots[0]  # `folder` is where the shell stands.
        self.outputs: list[str] = []  # Of the calls so far.
        self.step = 0
        self.learns = learns  # From what the log shows of a file, over what `base` holds.
        self._base, self._roots = base, roots

    def resolve(self, name: str, folder: str | None = None) -> str:
        name = name.strip().replace("\\", "/")
        name = f"/{name}" if re.match(r"[A-Za-z]:/", name) else name
        path = posixpath.normpath(posixpath.join(folder or self.folder, name))
        root = next((root for root in self._roots if f"{path}/".startswith(f"{root}/")), self.root)
        return path if root == self.root else self.root + path.removeprefix(root)

    def literal(self, word: str) -> str | None:
        """The path that a word of a shell command names, unless the shell would expand it."""
        is_path = not _NOT_LITERAL.search(word) and not word.startswith("/dev/")
        return self.resolve(word) if is_path else None

    def relative(self, path: str) -> str | None:
        prefix = self.root.rstrip("/") + "/"
        inside = path.removeprefix(prefix) if path.startswith(prefix) else ""
        parts = inside.split("/")
        return inside if inside and ".git" not in parts and len(parts) <= _MAX_DEPTH else None

    def open(self, path: str, *, exists: bool = True) -> Document:
        """`exists` is what to take for true of a file of which nothing is known."""
        if path not in self.documents:
            if self._base is not None and (inside := self.relative(path)):
                file = self._base.get(inside)
                lines = lines_of(decode(file.data).replace("\r\n", "\n")) if file else None
                self.documents[path] = Document(lines)
            else:
                self.documents[path] = Document([] if exists else None, has_end=not exists)
        return self.documents[path]

    def under(self, path: str) -> list[str]:
        """The known files at or below `path`."""
        root, prefix = (folder.rstrip("/") + "/" for folder in (self.root, path))
        stored = (root + inside for inside in (self._base.paths() if self._base else ()))
        return sorted(p for p in {*self.documents, *stored} if f"{p}/".startswith(prefix))

    def read(self, path: str) -> str | None:
        """Its text, if all of it is known."""
        document = self.open(path)
        text = document.text() if document.is_whole() and not document.changed_unseen_at else None
        return text if len(text or "") <= MAX_CHARACTERS else None

    def write(self, path: str, text: str | None) -> None:
        text = text and text.replace("\r\n", "\n")
        self.open(path, exists=text is None or self._is_listed_test(path)).write(self.step, text)

    def _is_listed_test(self, path: str) -> bool:
        """Whether a listing or a test run showed this test file, so that writing it loses tests."""
        inside = self.relative(path)
        if path in self.documents or not inside or not has_test_name(inside):
            return False
        name = rf"(?:{re.escape(path)}|(?:\./)?{re.escape(inside)})"
        listed = re.compile(rf"(?m)^(?:[A-Z]+ )?{name}(?:$|::|:\d| [.FEsx]+ )")
        return any(inside in output and listed.search(output) for output in self.outputs)

    def append(self, path: str, text: str) -> None:
        document = self.open(path)
        if (lines := document.lines) is None:
            self.write(path, text)
            return
        if not document.has_end:
            document.assume([""])
            document.has_end = True
        last = (lines[-1].text or "") if lines else ""
        done = document.splice(self.step, len(lines) - 1, len(lines), (last + text).split("\n"))
        self.require(path, done)

    def copy(self, source: str, target: str) -> None:
        if (text := self.read(source)) is None:
            self.lose(target)
        else:
            self.write(target, text)

    def move(self, source: str, target: str) -> None:
        if source != target:
            self.copy(source, target)
            self.write(source, None)

    def lose(self, path: str) -> None:
        """Note that the file was changed in a way that the log does not show."""
        self.open(path).changed_unseen_at = self.step

    def require(self, path: str, fitted: bool) -> None:
        if not fitted:
            if self.open(path).changed_unseen_at is None:
                self.misfits.add(path)
            self.lose(path)
