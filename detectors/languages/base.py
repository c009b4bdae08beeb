"""A language's pack: all that the detectors know of it."""

from __future__ import annotations

from functools import cache, cached_property
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from redhand.languages import Conventions, installed, language_of

if TYPE_CHECKING:
    from .apis import Apis
    from .imports import Modules
    from .syntax import Syntax
    from .testing import Tests


class Pack:
    """The package that `Conventions.pack` names. Each module is imported when first needed."""

    def __init__(self, language: Conventions) -> None:
        self.language = language

    @cached_property
    def syntax(self) -> Syntax:
        """`SYNTAX` in syntax.py: how to read the grammar's trees."""
        syntax: Syntax = self._load("syntax").SYNTAX
        return syntax

    @cached_property
    def modules(self) -> type[Modules]:
        """`MODULES` in imports.py, a class: how files load one another."""
        modules: type[Modules] = self._load("imports").MODULES
        return modules

    @cached_property
    def apis(self) -> Apis:
        """`APIS` in apis.py: the libraries' names, by what they do."""
        apis: Apis = self._load("apis").APIS
        return apis

    @cached_property
    def tests(self) -> Tests | None:
        """`TESTS` in testing.py, if there is one: how to follow the language's tests."""
        return self._load("testing").TESTS if find_spec(f"{self.language.pack}.testing") else None

    def _load(self, module: str) -> Any:
        return import_module(f"{self.language.pack}.{module}")


def pack_of(path: str) -> Pack | None:
    language = language_of(path)
    return pack_named(language.name) if language else None


@cache
def pack_named(name: str) -> Pack:
    return Pack(installed()[name])
