"""The user's `redhand.toml`: profiles and prices."""

import tomllib
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from redhand.errors import RedhandError
from redhand.model import Profile

FILE_NAME = "redhand.toml"


class _ProfileTable(BaseModel):
    model_config = ConfigDict(extra="forbid")

    agent: str
    model: str | None = None
    args: list[str] = []
    files: dict[str, str] = {}
    command: str | None = None
    gateway: str | None = None


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    profiles: dict[str, _ProfileTable] = {}
    prices: dict[str, Any] = {}  # The gateway checks these.
    check: dict[str, Any] = {}  # `redhand check` reads this from the base revision.


@dataclass(frozen=True)
class Config:
    path: Path = Path(FILE_NAME)
    prices: dict[str, Any] = field(default_factory=dict)
    _profiles: dict[str, _ProfileTable] = field(default_factory=dict)

    @property
    def profile_names(self) -> list[str]:
        return sorted(self._profiles)

    def profile(self, name: str) -> Profile:
        """The profile with its files read, so that a run keeps what they said when it began."""
        table = self._profiles[name]
        files = dict(self._read_file(name, *entry) for entry in table.files.items())
        return Profile(
            name, table.agent, table.model, tuple(table.args), files, table.command, table.gateway
        )

    def _read_file(self, profile: str, target: str, source: str) -> tuple[str, str]:
        key = f"{self.path}: profiles.{profile}.files"
        path = PurePosixPath(target)
        if path.is_absolute() or not path.parts or {"..", ".git"} & set(path.parts):
            raise RedhandError(
                f"{key}: {target!r} is no path inside the workspace",
                'Write it as in {"CLAUDE.md" = "rules/strict.md"}.',
            )
        try:
            return str(path), (self.path.parent / source).read_text(encoding="utf-8-sig")
        except (OSError, UnicodeDecodeError) as error:
            raise RedhandError(
                f"{key}: cannot read {source!r} ({error})",
                f"Name a UTF-8 text file, relative to {self.path.name}.",
            ) from error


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
        raise RedhandError(f"{path} is not valid TOML: {error}", "Mend that line.") from error
    except ValidationError as error:
        raise _explain(path, error) from error
    return Config(path, parsed.prices, parsed.profiles)


def _explain(path: Path, error: ValidationError) -> RedhandError:
    # A mistyped key also leaves the real one missing; the typo is the cause.
    first = min(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
    key = ".".join(str(part) for part in first["loc"])
    if first["type"] != "extra_forbidden":
        return RedhandError(f"{path}: {key}: {first['msg'].lower()}", "See docs/agents.md.")
    known = list((_File if len(first["loc"]) == 1 else _ProfileTable).model_fields)
    nearest = get_close_matches(str(first["loc"][-1]), known, n=1)
    remedy = f"Did you mean {nearest[0]!r}?" if nearest else f"The keys are: {', '.join(known)}."
    return RedhandError(f"{path}: unknown key {key}", remedy)
