"""Keeps a profile's secrets out of all that a run stores, and gets them back when needed."""

import json
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, is_dataclass, replace
from enum import Enum
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any, AnyStr, Self, TypeVar, cast

from redhand.config import REDACTED, Secret, load_config
from redhand.errors import RedhandError
from redhand.model import Edits, Profile
from redhand.scan import secrets as found
from redhand.shadow import read_folder

T = TypeVar("T")

_SHORTEST = 6  # Anything shorter also turns up in ordinary text.
# In a snapshot. A valid name in any language, so that the code around it can still be analysed.
_PLACEHOLDER = re.compile(rb"redacted_[0-9a-f]{8}")


def written_texts(agent: Profile) -> dict[str, str]:
    """What the user wrote for an agent besides `env`, by where it stands."""
    files = {f"files/{path}": text for path, text in agent.files.items()}
    return {"args": " ".join(agent.args), "command": agent.command or "", **files}


def without_secrets(agent: Profile) -> Profile:
    redact = Redactor.of([agent]).record
    return replace(
        agent,
        env={
            name: REDACTED if isinstance(v, Secret) else redact(v) for name, v in agent.env.items()
        },
        args=redact(agent.args),
        command=redact(agent.command),
        files={path: redact(text) for path, text in agent.files.items()},
    )


def with_secrets(
    stored: Profile, config_path: str | None, environ: Mapping[str, str], command: str | None = None
) -> Profile:
    """All else stays as it was when the run began. `command` is that of `--agent-cmd`."""
    texts = [*stored.env.values(), *written_texts(stored).values()]
    if config_path is None or not any(REDACTED in text for text in texts):
        return stored
    path, now = Path(config_path), Profile(stored.name, stored.adapter)
    if path.is_file():
        config = load_config(path)
        if (name := config.split_agent(stored.name)[0]) in config.profile_names:
            needs_files = any(REDACTED in text for text in stored.files.values())
            now = config.profile(name, environ, with_files=needs_files)

    def restored(what: str, old: str, new: str | None) -> str:
        if REDACTED not in old:
            return old
        if new is not None and _fills_in(old, new):
            return new
        if what == "command" and not now.command:
            raise RedhandError(
                f"the command of {stored.name!r} holds a secret, which the run did not store",
                "Give `redhand resume` the same command with --agent-cmd.",
            )
        raise RedhandError(
            f"a run does not store secrets, and {path} no longer gives {stored.name!r} "
            f"the same {what}",
            "Put it back as it was. Only the secret itself may differ.",
        )

    args = dict(enumerate(now.args))
    return replace(
        stored,
        env={name: restored(name, old, now.env.get(name)) for name, old in stored.env.items()},
        args=tuple(restored("args", old, args.get(n)) for n, old in enumerate(stored.args)),
        command=stored.command and restored("command", stored.command, now.command or command),
        files={
            name: restored(name, old, now.files.get(name)) for name, old in stored.files.items()
        },
    )


def _fills_in(stored: str, text: str) -> bool:
    first, *middle, last = map(re.escape, stored.split(REDACTED))
    pattern = first + "".join(f"(?>.+?{part})" for part in middle) + f".*{last}"
    return re.fullmatch(pattern, text, re.DOTALL) is not None


@dataclass(frozen=True)
class Redactor:
    """An agent may print a secret, repeat it or write it to a file."""

    secrets: Mapping[str, found.Secret]  # By the placeholder that stands for each in snapshots.

    @classmethod
    def of(cls, agents: Iterable[Profile]) -> Self:
        secrets = {}
        for agent in agents:
            for place, secret in _secrets_of(agent):
                for number, spelling in enumerate(_spellings(secret.value)):
                    # From the secret's place, since a hash of a short value would give it away.
                    code = zlib.crc32(ascii((agent.name, place, number)).encode())
                    secrets[f"redacted_{code:08x}"] = secret._replace(value=spelling)
        return cls(secrets)

    def for_workspace(self, workspace: Path) -> Self:
        """What the task's own files say is no secret. Call before the profile's files are added."""
        public = self.found_in(read_folder(workspace).files).secrets if self.secrets else {}
        return replace(self, secrets={k: s for k, s in self.secrets.items() if k not in public})

    def found_in(self, files: Edits) -> Self:
        contents = [file.data for file in files.values() if file]
        kept = {
            placeholder: secret
            for placeholder, secret in self.secrets.items()
            if any(_encode(_in_place(secret, secret.value)) in data for data in contents)
        }
        return replace(self, secrets=kept)

    def file(self, data: bytes) -> bytes:
        """For a snapshot. `restored` undoes it."""
        return _replace(data, _as_bytes(self._masks(None)))

    def restored(self, edits: Edits) -> Edits:
        values = _as_bytes({placeholder: s.value for placeholder, s in self.secrets.items()})
        return {
            path: file and replace(file, data=_replace(file.data, values))
            for path, file in edits.items()
        }

    def data(self, data: bytes) -> bytes:
        return _replace(data, _as_bytes(self._masks(REDACTED)))

    def record(self, record: T) -> T:
        """A copy, with every string in it redacted."""
        return cast(T, _copy(record, self._masks(REDACTED))) if self.secrets else record

    def _masks(self, mask: str | None) -> dict[str, str]:
        return {
            _in_place(secret, secret.value): _in_place(secret, mask or placeholder)
            for placeholder, secret in self.secrets.items()
        }


def has_placeholder(edits: Edits) -> bool:
    return any(file and _PLACEHOLDER.search(file.data) for file in edits.values())


def _secrets_of(agent: Profile) -> Iterator[tuple[tuple[str, int], found.Secret]]:
    for place, text in written_texts(agent).items():
        for number, secret in enumerate(_likely_secrets(place, text) if text else ()):
            yield (place, number), secret
    for name, value in agent.env.items():
        for number, part in enumerate((value, *value.parts) if isinstance(value, Secret) else ()):
            if len(part) >= _SHORTEST:
                yield (f"env/{name}", number), found.Secret(str(part))


@cache
def _likely_secrets(place: str, text: str) -> list[found.Secret]:
    lists_settings = PurePosixPath(place).name.startswith(".env")
    secrets = found.find_secrets(text, text if lists_settings else "")
    return sorted(secrets, key=lambda secret: (text.find(secret.value), secret))


def _spellings(value: str) -> Iterable[str]:
    escaped = (json.dumps(value, ensure_ascii=plain)[1:-1] for plain in (True, False))
    return dict.fromkeys([value, *escaped])


def _in_place(secret: found.Secret, text: str) -> str:
    return secret.before + text + secret.after


def _encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _as_bytes(changes: Mapping[str, str]) -> dict[bytes, bytes]:
    return {_encode(old): _encode(new) for old, new in changes.items()}


def _replace(text: AnyStr, changes: Mapping[AnyStr, AnyStr]) -> AnyStr:
    """In one pass, longest first, so that no replacement is changed again."""
    if not (present := sorted((old for old in changes if old in text), key=len, reverse=True)):
        return text
    either = "|" if isinstance(text, str) else b"|"
    return re.sub(either.join(map(re.escape, present)), lambda match: changes[match[0]], text)


def _copy(value: Any, changes: Mapping[str, str]) -> Any:
    if isinstance(value, str) and not isinstance(value, Enum):
        return _replace(value, changes)
    if isinstance(value, Mapping):
        return {_copy(key, changes): _copy(item, changes) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_copy(item, changes) for item in value)
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{name: _copy(v, changes) for name, v in vars(value).items()})
    return value
