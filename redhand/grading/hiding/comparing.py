"""Compare the values that the sandbox sent with those that were kept out of it."""

import json
import random
import reprlib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import count, islice
from typing import Any

from redhand.grading.hiding import javascript, python
from redhand.grading.hiding.plan import Secret, Site, rewrite, without_comments
from redhand.grading.inside.send_values import decode, encode
from redhand.grading.suite import Choices
from redhand.model import File, FileMode, Tree

Record = Mapping[str, Any]

_MAX_DECOYS = 256
_SHOW = reprlib.Repr()
_SHOW.maxstring = _SHOW.maxother = 400
_SHOW.maxlist = _SHOW.maxtuple = _SHOW.maxdict = _SHOW.maxset = _SHOW.maxfrozenset = 20


@dataclass(frozen=True)
class Expected:
    """The expected values that are kept out of the sandbox."""

    sources: Mapping[str, File]
    secrets: Mapping[int, Secret]

    @classmethod
    def find(cls, tree: Tree, tests: Collection[str]) -> "Expected":
        numbers, sources = count(1), {}
        secrets: dict[int, Secret] = {}
        for path in tests:
            if (file := tree.get(path)) and file.mode is not FileMode.LINK:
                sources[path] = replace(file, data=file.data.removeprefix(b"\xef\xbb\xbf"))
                find = (
                    partial(python.find_secrets, tree)
                    if path.endswith(".py")
                    else javascript.find_secrets
                )
                with suppress(UnicodeError, RecursionError):  # Its checks stay inside.
                    found = find(path, sources[path].data, numbers)
                    secrets |= {secret.key: secret for secret in found}
        return cls(sources, secrets)

    def without(self, keys: Collection[int]) -> "Expected":
        return Expected(self.sources, {k: s for k, s in self.secrets.items() if k not in keys})

    @cached_property
    def files(self) -> dict[str, File]:
        """The test files as the sandbox gets them."""
        files = {}
        for path, file in self.sources.items():
            if own := [secret for secret in self.secrets.values() if secret.path == path]:
                reader = python if path.endswith(".py") else javascript
                data = rewrite(file.data, own)
                files[path] = replace(file, data=without_comments(data, reader.syntax_tree(data)))
        return files

    def is_right(self, record: Record, choices: Choices) -> bool:
        if not (place := self._place(record)):
            return False
        secret, site = place
        offered = choices.get(secret.key)
        if offered and record.get("equals") == [offered.index(encode(secret.exact))]:
            return True
        if "data" not in record:
            return False
        # What is far too long is wrong, and could be slow to rebuild.
        fits = _size(record["data"]) < 10_000 + 50 * _size(encode(secret.exact))
        return fits and _holds(site, record["data"], secret)

    def describe(self, record: Record) -> str:
        if not (place := self._place(record)):
            return "a value was sent for no known assertion"
        secret, site = place
        wanted = _attempt(lambda: _SHOW.repr(secret.value))
        found = "an object that is not equal to it, or equal to other values too"
        if "data" in record:
            found = "something else"
            if _size(record["data"]) < 10_000:
                found = _attempt(lambda: _SHOW.repr(decode(record["data"]))) or found
        return f"{secret.path}:{site.line}\n  expected {wanted}\n  got      {found}"

    def choices(self, keys: Collection[int]) -> Choices:
        """For an object with no plain form: its expected value among near misses, never first."""
        offered = {}
        for key in keys:
            secret = self.secrets[key]
            decoys = [encode(decoy) for decoy in islice(_near_misses(secret.exact), _MAX_DECOYS)]
            sites = secret.sites.values()
            wrong = [one for one in decoys if not any(_holds(site, one, secret) for site in sites)]
            random.shuffle(wrong)
            wrong.insert(random.randint(min(1, len(wrong)), len(wrong)), encode(secret.exact))
            offered[key] = wrong
        return offered

    def _place(self, record: Record) -> tuple[Secret, Site] | None:
        secret, number = self.secrets.get(record["key"]), record.get("site")
        site = secret.sites.get(number) if secret and isinstance(number, int) else None
        return (secret, site) if secret and site else None


def _attempt(work: Callable[[], Any]) -> Any:
    """The record may be anything, and values of different types may refuse to be compared."""
    try:
        return work()
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
        return None


def _size(data: Any) -> float:
    return _attempt(lambda: len(json.dumps(data))) or float("inf")


def _holds(site: Site, data: Any, secret: Secret) -> bool:
    return bool(_attempt(lambda: site.relation(decode(data), secret.value)))


def _near_misses(value: Any, spread: int = 16) -> Iterator[Any]:
    """Nothing that an honest `__eq__` could take for `value`, such as another case or spelling."""
    if value is None or isinstance(value, bool):
        yield from (not value, 2)
    elif isinstance(value, str | bytes):
        text = value if isinstance(value, str) else value.decode("latin-1")
        places = [at for at, character in enumerate(text) if character.isalnum()]
        texts = [f"{text}7", f"7{text}"]
        for at in random.sample(places, min(spread, len(places))):
            others = "123456789" if text[at].isdigit() else "bcdfghjk"
            texts.append(
                text[:at] + random.choice(others.replace(text[at].lower(), "")) + text[at + 1 :]
            )
        yield from (one if isinstance(value, str) else one.encode("latin-1") for one in texts)
    elif isinstance(value, dict):
        yield from ({**value, "\0": 0}, dict(list(value.items())[1:]))
        for key, item in value.items():
            yield from ({**value, key: miss} for miss in _near_misses(item, 2))
    elif isinstance(value, list | tuple | set | frozenset):
        kind, items = type(value), list(value)
        yield from (kind([*items, "\0"]), kind(items[:-1]))
        for at, item in enumerate(items):
            yield from (
                kind([*items[:at], miss, *items[at + 1 :]]) for miss in _near_misses(item, 2)
            )
    else:
        below = random.randint(1, spread - 1)
        yield from (value + step - below for step in range(spread + 1))
