"""Runs in the image that a set-up command is building, before the workspace's copy is removed.

It puts aside what the command wrote in that copy, and replaces each installed copy of the
workspace's code with a pointer to the workspace. The image's Python may be as old as 3.7.
"""

from __future__ import annotations

import csv
import filecmp
import importlib.util
import json
import os
import re
import shlex
import shutil
import site
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

# Leftovers of building a wheel, and what tools keep for themselves.
_UNWANTED = re.compile(
    r"(.*/)?(build/(lib|bdist|temp|scripts-)[^/]*|__pycache__|\.git|\.eggs|\.tox)|node_modules"
)
_MARKS_A_CACHE = ("pyvenv.cfg", "CACHEDIR.TAG")
_PATH_FILE = "__0_workspace.pth"  # Read before those of editable installs and eggs.


def main(original: Path, workspace: Path, generated: Path) -> None:
    shutil.rmtree(generated, ignore_errors=True)
    generated.mkdir(parents=True)
    for path in _files(workspace):
        if not _same(workspace / path, original / path):
            _copy(workspace / path, generated / path)
    sources = list(_files(original))
    has_src_layout = Path("src/__init__.py") not in sources and any(
        path.parts[0] == "src" and path.suffix == ".py" for path in sources
    )
    for packages in filter(Path.is_dir, map(Path, site.getsitepackages())):
        roots = {str(workspace / "src")} if has_src_layout else set()
        for name, place, files in _own_installs(packages, workspace, sources):
            for file in files:
                target = place / file.relative_to(name)
                if not (workspace / target).exists():  # Such as an extension, built into the wheel.
                    _copy(packages / file, generated / target)
                (packages / file).unlink()
            _prune(packages / name)
            if place.name == name:
                roots.add(str(workspace / place.parent))
            elif not (packages / name).exists():
                (packages / name).symlink_to(workspace / place)
        for copy, place in _namesakes(packages, workspace, sources):
            for extension in copy.rglob("*.so"):
                _copy(extension, generated / place / extension.relative_to(copy))
            if packages in copy.parents:  # A checkout that was installed as editable stays.
                shutil.rmtree(copy) if copy.is_dir() else copy.unlink()
            roots.add(str(workspace / place.parent))
        if roots:
            (packages / _PATH_FILE).write_text("\n".join(sorted(roots)) + "\n")


def _own_installs(
    packages: Path, workspace: Path, sources: list[Path]
) -> Iterator[tuple[str, Path, list[Path]]]:
    """Each top-level name, its place in the workspace, and its installed files."""
    for origin in packages.glob("*.dist-info/direct_url.json"):
        if not f"{json.loads(origin.read_text())['url']}/".startswith(f"{workspace.as_uri()}/"):
            continue
        with (origin.parent / "RECORD").open(newline="", encoding="utf-8") as record:
            listed = [Path(row[0]) for row in csv.reader(record) if row]
        listed = [file for file in listed if file.suffix != ".pyc" and (packages / file).is_file()]
        for name in {file.parts[0] for file in listed}:
            files = [file for file in listed if file.parts[0] == name]
            if name == "..":
                _redirect_scripts([packages / file for file in files], workspace, sources)
            elif not name.endswith((".dist-info", ".pth")):
                place = _find_source(packages, files, workspace, sources)
                if place:
                    yield name, place, files


def _namesakes(packages: Path, workspace: Path, sources: list[Path]) -> Iterator[tuple[Path, Path]]:
    """Copies of unknown origin: a release, an old-style egg, or a checkout elsewhere."""
    for path in sources:
        place = path.parent if path.name == "__init__.py" else path
        if path.suffix == ".py" and place.name and place.parent in (Path(), Path("src")):
            eggs = packages.glob(f"*.egg/{place.name}")
            for copy in (packages / place.name, *eggs, *_imported(place.stem, packages, workspace)):
                if copy.exists() and not copy.is_symlink():
                    own = _lines(workspace / place)
                    if 2 * len(own & _lines(copy)) > len(own):  # Or else only the name is shared.
                        yield copy, place


def _imported(name: str, packages: Path, workspace: Path) -> Iterator[Path]:
    """Where Python finds a top-level name, if that is in neither folder."""
    spec = None if name in sys.modules or "." in name else importlib.util.find_spec(name)
    if spec and spec.has_location and spec.origin:
        file = Path(spec.origin)
        if {packages, workspace}.isdisjoint(file.parents):
            yield file.parent if file.stem == "__init__" else file


def _lines(code: Path) -> set[bytes]:
    files = filter(Path.is_file, code.rglob("*.py") if code.is_dir() else [code])
    return {line for file in files for line in file.read_bytes().splitlines() if line.strip()}


def _find_source(
    packages: Path, files: list[Path], workspace: Path, sources: list[Path]
) -> Path | None:
    """The place that holds most of a package's files unchanged. It may have another name."""
    by_name: dict[str, list[Path]] = {}
    for source in sources:
        by_name.setdefault(source.name, []).append(source)
    votes: Counter[Path] = Counter()
    name = files[0].parts[0]
    for file in files:
        inner = file.parts[1:]
        for source in by_name.get(file.name, ()):
            place = Path(*source.parts[: max(len(source.parts) - len(inner), 0)])
            if place.joinpath(*inner) != source or not _same(packages / file, workspace / source):
                continue
            if place.name == name or (packages / file).stat().st_size:  # Empty files are all alike.
                votes[place] += 1
    return max(votes, key=lambda p: (votes[p], p.name == name, -len(p.parts)), default=None)


def _redirect_scripts(scripts: list[Path], workspace: Path, sources: list[Path]) -> None:
    """Those that were copied whole, but for their first line. Entry points need no help."""
    for script in scripts:
        first, _, body = script.read_bytes().partition(b"\n")
        for source in (workspace / path for path in sources if path.name == script.name):
            if first.startswith(b"#!") and source.read_bytes().partition(b"\n")[2] == body:
                start = f"{first[2:].decode()} {shlex.quote(str(source))}"
                script.write_text(f'#!/bin/sh\nexec {start} "$@"\n')
                script.chmod(0o755)


def _prune(folder: Path) -> None:
    """Remove what holds only bytecode. Other distributions may share a namespace package."""
    for path, _, _ in os.walk(folder, topdown=False):
        if Path(path).name == "__pycache__" or not os.listdir(path):
            shutil.rmtree(path)


def _files(root: Path, folder: Path = Path()) -> Iterator[Path]:
    for entry in sorted((root / folder).iterdir()):
        path = folder / entry.name
        if _UNWANTED.fullmatch(path.as_posix()):
            continue
        if entry.is_symlink() or entry.is_file():
            yield path
        elif entry.is_dir() and not any((entry / mark).exists() for mark in _MARKS_A_CACHE):
            yield from _files(root, path)


def _same(one: Path, other: Path) -> bool:
    if one.is_symlink() and other.is_symlink():
        return os.readlink(one) == os.readlink(other)
    return one.is_file() and other.is_file() and filecmp.cmp(one, other, shallow=False)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target, follow_symlinks=False)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
