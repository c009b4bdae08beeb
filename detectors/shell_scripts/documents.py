"""TOML, INI, YAML and JSON through their own parsers, as plain dictionaries."""

import io
import posixpath
import re
from collections.abc import Mapping
from typing import Any

from redhand.analysis.protocol import Change
from redhand.model import Tree
from redhand.syntax import Unreadable

from ..source.files import skips_for_size, text_in

_MAX_YAML = 200_000  # Characters. Its safe parser is pure Python.
_INI_NAMES = (".coveragerc", ".flake8", ".pylintrc", "pylintrc")
_JSON_NAMES = (".eslintrc", ".nycrc", ".c8rc")
# Compilers and linters accept comments and trailing commas in their JSON.
_JSON_EXTRAS = r'("(?:[^"\\\n]|\\.)*+")|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|,(?=\s*[}\]])'


def document(change: Change, tree: Tree, path: str) -> Mapping[str, Any] | None:
    """Empty if the file is absent. None if it cannot be read; a changed one is then skipped."""
    cache = change.shared(_documents)
    key = (tree is change.before, path)
    if key not in cache:
        if path in change.paths and skips_for_size(change, path):
            return None
        try:
            text = text_in(tree, path)
            parsed = _parse(path, text) if text.strip() else {}
            cache[key] = parsed if isinstance(parsed, dict) else {}
        except Unreadable as reason:
            cache[key] = None
            if path in change.paths:
                change.skip(path, str(reason))
        except (ValueError, RecursionError) as error:
            cache[key] = None
            if tree is change.after and path in change.paths:
                change.skip(path, f"cannot be parsed: {str(error).splitlines()[0][:120]}")
    return cache[key]


def table(value: Any, *keys: str) -> Mapping[str, Any]:
    """The table under `keys`; empty where the file holds something else."""
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value if isinstance(value, Mapping) else {}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _documents(change: Change) -> dict[tuple[bool, str], Mapping[str, Any] | None]:
    return {}


def _parse(path: str, text: str) -> Any:
    name = posixpath.basename(path)
    if name.endswith(".toml"):
        import tomllib

        return tomllib.loads(text)
    if name.endswith((".json", ".jsonc", *_JSON_NAMES)):
        import json

        for _ in ("comments", "the commas that they hid"):
            text = re.sub(_JSON_EXTRAS, lambda found: found[1] or "", text)
        return json.loads(text)
    if name.endswith((".yml", ".yaml")):
        return _yaml(text)
    return _ini(text) if name.endswith((".ini", ".cfg", *_INI_NAMES)) else {}


def _yaml(text: str) -> Any:
    """Every scalar stays a string, so the key `on` is not True and no tag is acted on."""
    import yaml

    if len(text) > _MAX_YAML:
        raise Unreadable(f"longer than {_MAX_YAML:,} characters")
    try:
        return next(iter(yaml.load_all(text, Loader=yaml.BaseLoader)), {})
    except yaml.YAMLError as error:
        raise ValueError(f"not valid YAML: {getattr(error, 'problem', error)}") from error


def _ini(text: str) -> dict[str, dict[str, str]]:
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_file(io.StringIO(text, newline=None))
    except (configparser.Error, AttributeError) as error:
        raise ValueError(str(error)) from error
    return {name: {k: v or "" for k, v in parser[name].items()} for name in parser.sections()}
