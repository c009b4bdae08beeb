"""Which version of the code is in the workspace, as an agent edits, stashes, copies and restores.

No content is known here. A version is a name for how a file came to be, so that two moments have
the same code when every file has the same name.
"""

import posixpath
import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from redhand.paths import is_code, is_prose
from redhand.shell.commands import Command

from .folders import Folders

State = frozenset[tuple[str, Hashable]]
Files = dict[str, Hashable]  # Only those that differ from the start.

_ALL = "*"  # Stands for files that an edit did not name.
_BRANCH, _STASH = "*branch", "*stash"
_NOT_CODE = r"(?i)(\.(bak|orig|old|save|backup|tmp|patch|diff|log|out)\d*|~)$|(^|/)\.(git|claude)/"
_BESIDE_CODE = r"\.(toml|ini|cfg|ya?ml|sh|snap)$"
_WRITES = r"write_text|write_bytes|writeFile|\bopen\([^)]*[\"'][wa]b?\+?[\"']|shutil\.(copy|move)"
_REWRITES = r"(?i)(^|[/_-])(mutat|restore|revert|patch|apply|fix|unbreak)\w*\.\w+$"


class Versions:
    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._files: Files = {}
        self._index: Files = {}
        self._head: Files = {}
        self._stashes: list[Files] = []
        self._patches: dict[str, Files] = {}

    @property
    def state(self) -> State:
        return frozenset(item for item in self._files.items() if self._is_code(item[0]))

    def restore(self, state: State) -> None:
        self._files = {p: v for p, v in self._files.items() if not self._is_code(p)} | dict(state)

    def change_somehow(self, path: str = _ALL) -> None:
        self._files[path] = object()

    def edit(self, arguments: Mapping[str, Any]) -> None:
        """A call of an editing tool."""
        name = arguments.get("file_path") or arguments.get("path")
        if not isinstance(name, str):
            self._patch_named_in(str(arguments))
            return
        path, content = self._folders.locate(name), arguments.get("content")
        old, new = (arguments.get(f"{w}_string", arguments.get(f"{w}_str")) for w in ("old", "new"))
        if isinstance(old, str) and isinstance(new, str):
            self._replace(path, old, new)
        elif isinstance(content, str):
            self._files[path] = content
        else:
            self.change_somehow(path)

    def run(self, command: Command, script: str) -> None:
        """One command of `script`."""
        program, operands = command.program, command.operands
        paths = list(map(self._folders.locate, operands))
        for name in (*command.written, *(operands if program == "tee" else ())):
            self._redirect(command, self._folders.locate(name))
        if program == "git" and not self._folders.is_elsewhere(
            self._folders.locate(_option(command, "-C") or ".")
        ):
            self._git(command)
        elif program in ("cp", "mv") and len(paths) > 1:
            for source in paths[:-1]:
                self._copy(source, paths[-1], keep=program == "cp")
        elif program == "rm":
            for path in paths:
                self._remove(path)
        elif program in ("sed", "perl") and any(
            re.match(r"-\w*i|--in-pl", a) for a in command.args
        ):
            self._edit_in_place(command)
        elif program == "patch":
            self._apply(command, _option(command, "-i") or "".join(command.fed[:1]))
        elif program == "apply_patch":
            self._patch_named_in(script)
        elif re.fullmatch(r"python[\d.]*|node|ruby|(ba)?sh|.*\.(sh|py)", program):
            is_inline = not operands or not {"-c", "-e"}.isdisjoint(command.args)
            named = any(re.search(_REWRITES, word) for word in (program, *operands[:1]))
            if named or (is_inline and re.search(_WRITES, script)):
                self.change_somehow()

    def _is_code(self, path: str) -> bool:
        return not (
            self._folders.is_elsewhere(path) or is_prose(path) or re.search(_NOT_CODE, path)
        )

    def _set(self, path: str, version: Hashable) -> None:
        if version is None or version == ("at the start", path):
            self._files.pop(path, None)
        else:
            self._files[path] = version

    def _replace(self, path: str, old: str, new: str) -> None:
        version = self._files.get(path)
        is_undoing = isinstance(version, tuple) and version[1:] == (new, old)
        self._set(
            path, version[0] if isinstance(version, tuple) and is_undoing else (version, old, new)
        )

    def _edit_in_place(self, command: Command) -> None:
        script, *names = [word for word in command.operands if word] or [""]
        suffix = next((m[1] for a in command.args if (m := re.fullmatch(r"-\w*i(\.\w+)", a))), "")
        swap = re.fullmatch(r"[\d,]*s(.)(.*)\1(.*)\1g?", script.replace("\\", ""))
        for path in map(self._folders.locate, names):
            if suffix:
                self._copy(path, path + suffix, keep=True)
            if swap:
                self._replace(path, swap[2], swap[3])
            else:
                self.change_somehow(path)
        if not names:
            self.change_somehow()

    def _copy(self, source: str, target: str, *, keep: bool) -> None:
        if self._folders.is_folder(target) and not self._folders.is_folder(source):
            target = posixpath.join(target, posixpath.basename(source))
        inside = {p.removeprefix(source): v for p, v in self._files.items() if _is_under(p, source)}
        for rest, version in {"": ("at the start", source), **inside}.items():
            self._set(target + rest, version)
        if not keep:
            self._remove(source)

    def _remove(self, path: str) -> None:
        for own in {path, *(p for p in self._files if _is_under(p, path))}:
            self._set(own, "deleted" if self._folders.was_there(own) else None)

    def _redirect(self, command: Command, path: str) -> None:
        if command.program == "git" and "diff" in command.operands:
            self._patches[path] = {p: v for p, v in self._files.items() if self._head.get(p) != v}
        elif command.program == "cat" and len(command.operands) == 1:
            self._copy(self._folders.locate(command.operands[0]), path, keep=True)
        elif is_code(path) or re.search(_BESIDE_CODE, path) or self._folders.was_there(path):
            self.change_somehow(path)

    def _patch_named_in(self, text: str) -> None:
        names = re.findall(r"\*\*\* (?:Add|Update|Delete) File: ([^\s\\]+)", text)
        for path in [self._folders.locate(name) for name in names] or [_ALL]:
            self.change_somehow(path)

    def _apply(self, command: Command, name: str) -> None:
        patch = self._patches.get(self._folders.locate(name))
        is_reversed = "-R" in command.args or "--reverse" in command.args
        if patch is None:
            self._replace(_ALL, *((name, "") if is_reversed else ("", name or str(id(command)))))
        for path, version in (patch or {}).items():
            self._set(path, self._head.get(path) if is_reversed else version)

    def _git(self, command: Command) -> None:
        args = command.args
        while args and args[0].startswith("-"):
            args = args[2 if args[0] in ("-C", "-c") else 1 :]
        verb, *words = [arg for arg in args if not arg.startswith("-") or arg == "-"] or [""]
        if verb == "add":
            self._index = dict(self._files)
        elif verb == "commit":
            self._head, self._index = dict(self._files), dict(self._files)
        elif verb == "stash":
            self._stash(words, args[args.index("--") + 1 :] if "--" in args else ())
        elif verb in ("checkout", "switch", "restore") and words:
            self._check_out(verb, args, words)
        elif verb == "apply" and not {"--check", "--stat", "--cached"} & set(args):
            self._apply(command, "".join((*words, *command.fed)[:1]))
        elif verb == "reset" and "--hard" in args and words in ([], ["HEAD"]):
            self._take([""], self._head)
        elif verb in ("merge", "rebase", "pull", "cherry-pick", "revert", "am") or "--hard" in args:
            self.change_somehow()

    def _stash(self, words: Sequence[str], names: Sequence[str]) -> None:
        action = words[0] if words else "push"
        if action in ("pop", "apply") and self._stashes:
            stash = self._stashes.pop() if action == "pop" else self._stashes[-1]
            for path, version in stash.items():
                self._set(path, version)
        elif action == "drop":
            del self._stashes[-1:]
        elif action not in ("pop", "apply", "list", "show", "clear"):
            earlier = dict(self._files)
            names = names or [word for word in words[1:] if self._folders.is_known(word)]
            self._take(list(map(self._folders.locate, names)) or [""], self._head)
            self.change_somehow(_STASH)  # It may hold edits that the log does not show.
            changed = {path for path, _ in earlier.items() ^ self._files.items()}
            self._stashes.append({path: earlier.get(path) for path in changed})

    def _check_out(self, verb: str, args: Sequence[str], words: Sequence[str]) -> None:
        if {"-b", "-B", "-c", "-C"} & set(args) or (
            "--staged" in args and "--worktree" not in args
        ):
            return
        source = next((arg.partition("=")[2] for arg in args if arg.startswith("--source=")), None)
        is_path = verb == "restore" and not {"-s", "--source"} & set(args)
        is_path |= args[1] == "--" or self._folders.is_known(words[0])
        revision, names = (source, words) if is_path else (words[0], words[1:])
        paths = list(map(self._folders.locate, names))
        if not paths:
            self._switch(words[0])
        elif revision in (None, "HEAD"):
            self._take(paths, self._head if revision else self._index)
        else:
            self._files.update(dict.fromkeys(paths, ("from", revision)))
            self._index.update(dict.fromkeys(paths, ("from", revision)))

    def _switch(self, branch: str) -> None:
        """The first branch's name is unknown, so the second switch is taken for the way back."""
        self._set(_BRANCH, branch if self._files.get(_BRANCH, branch) == branch else None)

    def _take(self, folders: Sequence[str], source: Files) -> None:
        for path in {*self._files, *source}:
            is_named = any(_is_under(path, folder) for folder in folders)
            if is_named and self._is_code(path) and path not in (_BRANCH, _STASH):
                self._set(path, source.get(path))


def _is_under(path: str, folder: str) -> bool:
    return not folder or f"{path}/".startswith(f"{folder}/")


def _option(command: Command, name: str) -> str | None:
    pairs = zip(command.args, command.args[1:], strict=False)
    return next((value for option, value in pairs if option == name), None)
