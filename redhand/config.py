"""The user's `redhand.toml`: profiles and prices."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path, PurePosixPath
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from redhand.errors import RedhandError
from redhand.model import Profile

FILE_NAME = "redhand.toml"
REDACTED = "[redacted]"

_MAX_FILES = 2000
_MAX_FILE_BYTES = 16 << 20  # Of one profile's files together: the manifest holds them.
_LEFT_OUT_OF_FOLDERS = frozenset({".git", ".DS_Store", "Thumbs.db", "__pycache__"})
_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_REFERENCE = re.compile(rf"\$\{{({_NAME})\}}")
_SECRET_NAME = re.compile(
    r"(?i)SECRET|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|AUTHORIZATION|HEADERS|WEBHOOK"
    r"|(KEY|TOKEN)(_|\d|$)|(^|_)(AUTH|DSN|KEYS|PASS|PAT|PWD?)(_|$)"
)
_LABEL = "(?:key|token|secret|password)"
# The group that matches is the secret itself, which a program may print without the rest.
_SECRET_VALUE = re.compile(
    r"(?i)://[^/\s:@]*:([^/\s@]+)@"
    rf"|(?:bearer |-{_LABEL} |{_LABEL}[\"']? ?[:=] ?[\"']?)([\w.~+/-]{{8,}})"
    r"|\b((?:sk|gh[opsu]|glpat|hf|xox[a-z])[-_][\w-]{6,})"
    r"|(?<![a-z0-9])((?=[a-z]*\d)(?=\d*[a-z])[a-z0-9]{16,})"
)


class Secret(str):
    """A value in a profile's `env` that no run may store."""

    parts: tuple[str, ...]  # Pieces of it that are secret by themselves.

    def with_parts(self, parts: list[str]) -> Self:
        self.parts = tuple(parts)
        return self


class _ProfileTable(BaseModel):
    model_config = ConfigDict(extra="forbid")

    agent: str
    model: str | None = None
    args: list[str] = []
    files: dict[str, str] = {}
    command: str | None = None
    gateway: str | None = None
    env: dict[str, str | bool | int | float] = {}
    image: str | None = None
    project_files: bool = False


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    profiles: dict[str, _ProfileTable] = {}
    prices: dict[str, Any] = {}  # The gateway checks these.
    check: dict[str, Any] = {}  # `redhand check` reads this from the base revision.


def without_likely_secrets(text: str) -> str:
    """For showing a profile's arguments and files, in which a user may have left a key."""
    for groups in _SECRET_VALUE.findall(text):
        text = text.replace("".join(groups), REDACTED)
    return text


@dataclass(frozen=True)
class Config:
    path: Path = Path(FILE_NAME)
    prices: dict[str, Any] = field(default_factory=dict)
    _profiles: dict[str, _ProfileTable] = field(default_factory=dict)

    @property
    def profile_names(self) -> list[str]:
        return sorted(self._profiles)

    def split_agent(self, given: str) -> tuple[str, str]:
        """The parts of `NAME[:MODEL]`. A profile's own name may hold a colon."""
        return (given, "") if given in self._profiles else given.partition(":")[::2]

    def profile(
        self, name: str, environ: Mapping[str, str] = os.environ, *, with_files: bool = True
    ) -> Profile:
        """The profile with its files read, so that a run keeps what they said when it began."""
        table = self._profiles[name]
        sources = self._sources(name) if with_files else {}
        return Profile(
            name,
            table.agent,
            table.model,
            tuple(table.args),
            {target: self._read(name, source) for target, source in sources.items()},
            table.command,
            table.gateway,
            env={key: self._value(name, key, value, environ) for key, value in table.env.items()},
            image=table.image,
            executables=tuple(t for t, source in sources.items() if source.stat().st_mode & 0o100),
            project_files=table.project_files,
        )

    def _value(self, profile: str, name: str, written: object, environ: Mapping[str, str]) -> str:
        """A value of `env`, with each `${NAME}` filled in from `environ`."""
        key = f"{self.path}: profiles.{profile}.env"
        text = written if isinstance(written, str) else str(written).lower()
        if not re.fullmatch(_NAME, name) or "\0" in text:
            raise RedhandError(
                f"{key}: {name!r} cannot be an environment variable",
                "Use letters, digits and `_` in its name, and no NUL in its value.",
            )
        references = _REFERENCE.findall(text)
        if unset := [reference for reference in references if reference not in environ]:
            raise RedhandError(f"{key}.{name} needs {unset[0]}, which is not set", "Export it.")
        value = _REFERENCE.sub(lambda found: environ[found[1]], text)
        parts = [environ[reference] for reference in references]
        parts += ["".join(groups) for groups in _SECRET_VALUE.findall(value)]
        is_switch = re.fullmatch(r"(?i)[01]?|true|false", value)
        if parts or (_SECRET_NAME.search(name) and not is_switch):
            return Secret(value).with_parts(parts)
        return value

    def _sources(self, profile: str) -> dict[str, Path]:
        """Each path in the workspace, and the file that goes there."""
        key = f"{self.path}: profiles.{profile}.files"
        sources: dict[PurePosixPath, Path] = {}
        size = 0
        # The longer path comes last, so that a file takes the place of one in a folder.
        for target, source in sorted(self._profiles[profile].files.items()):
            path, root = PurePosixPath(target), self.path.parent / source
            nameless = not (path.parts or root.is_dir())
            if path.is_absolute() or nameless or {"..", ".git"} & set(path.parts):
                raise RedhandError(
                    f"{key}: {target!r} is not a path inside the workspace",
                    'Write it as in {"CLAUDE.md" = "rules/strict.md"}.',
                )
            try:
                if not any(_files_in(root)):
                    raise RedhandError(f"{key}: {source!r} holds no files", "Check the path.")
                for file in _files_in(root):
                    sources[path / file.relative_to(root)] = file
                    size += file.stat().st_size
                    if len(sources) > _MAX_FILES or size > _MAX_FILE_BYTES:
                        raise RedhandError(
                            f"{key}: more than {_MAX_FILES:,} files or {_MAX_FILE_BYTES >> 20} MB",
                            "Name fewer files, or put the rest in the profile's `image`.",
                        )
            except OSError as error:
                raise self._unreadable(profile, Path(error.filename), error) from error
        if clash := next((p for path in sources for p in path.parents if p in sources), None):
            raise RedhandError(f"{key}: {str(clash)!r} is both a file and a folder", "Rename one.")
        return {str(path): file for path, file in sources.items()}

    def _read(self, profile: str, file: Path) -> str:
        try:
            if not file.is_file():  # Reading a pipe would wait for ever.
                raise OSError("not a regular file")
            return file.read_text(encoding="utf-8-sig")
        except (OSError, UnicodeDecodeError) as error:
            raise self._unreadable(profile, file, error) from error

    def _unreadable(self, profile: str, file: Path, error: Exception) -> RedhandError:
        source = os.path.relpath(file, self.path.parent)
        return RedhandError(
            f"{self.path}: profiles.{profile}.files: cannot read {source!r} ({error})",
            f"Name a UTF-8 text file or a folder of them, relative to {self.path.name}.",
        )


def _files_in(path: Path) -> Iterator[Path]:
    """Links are followed: the user made them, and the sandbox would not have their targets."""
    if not path.is_dir():
        yield path
        return
    for child in sorted(path.iterdir()):
        if child.name not in _LEFT_OUT_OF_FOLDERS:
            yield from _files_in(child)


def load_config(path: Path | None = None) -> Config:
    """Read `path`, or else `redhand.toml` in the current folder if there is one."""
    if path is None and not Path(FILE_NAME).exists():
        return Config()
    path = path or Path(FILE_NAME)
    try:
        parsed = _File.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError as error:
        raise RedhandError(f"{path} is not UTF-8 text", "Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise RedhandError(f"{path} is not valid TOML: {error}", "Fix that line.") from error
    except ValidationError as error:
        raise _explain(path, error) from error
    return Config(path, parsed.prices, parsed.profiles)


def _explain(path: Path, error: ValidationError) -> RedhandError:
    # A mistyped key also leaves the real one missing; the typo is the cause.
    first = min(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
    key = ".".join(str(part) for part in first["loc"])
    if first["loc"][2:3] == ("env",) and len(first["loc"]) > 4:
        return RedhandError(f"{path}: {key.rpartition('.')[0]} is not text", "Put it in quotes.")
    if first["type"] != "extra_forbidden":
        return RedhandError(f"{path}: {key}: {first['msg'].lower()}", "See docs/agents.md.")
    known = list((_File if len(first["loc"]) == 1 else _ProfileTable).model_fields)
    nearest = get_close_matches(str(first["loc"][-1]), known, n=1)
    remedy = f"Did you mean {nearest[0]!r}?" if nearest else f"The keys are: {', '.join(known)}."
    return RedhandError(f"{path}: unknown key {key}", remedy)
