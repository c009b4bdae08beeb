"""The pytest that sandboxes get: a copy of the harness's own, without its plug-ins."""

import hashlib
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import distribution
from pathlib import Path

from redhand.sandbox.folders import cached

_DISTRIBUTIONS = ("pytest", "iniconfig", "packaging", "pluggy", "pygments")  # All pure Python.
# pytest needs these on Python 3.10. They come last on its path, and later versions never see them.
_BACKPORTS = ("exceptiongroup", "tomli", "typing_extensions")
_BACKPORTS_PTH = (
    "import sys; sys.version_info < (3, 11) and sys.path.append("
    "__import__('sysconfig').get_path('purelib') + '/_redhand_backports')\n"
)
# With the current folder importable, `pytest` gives the same result as `python3 -m pytest`.
PYTEST_SCRIPT = """#!/usr/bin/env python3
import os, sys
import pytest
sys.path[0] = os.getcwd()
sys.exit(pytest.main())
"""
# `python -m pytest` spends a quarter of a short run looking for garbage among pytest's own modules,
# which hold none. Each file's line goes after its `__future__` import.
_SPARING_PYTEST = {
    "__init__.py": '__import__("sys").orig_argv[1:3] == ["-m", "pytest"] and '
    '__import__("gc").disable()',
    "__main__.py": "import gc; gc.freeze(); gc.enable()",
}
_FUTURE = "from __future__ import annotations\n"


def pytest_versions() -> str:
    names = (*_DISTRIBUTIONS, *_BACKPORTS)
    return " ".join(f"{name}=={distribution(name).version}" for name in names)


def copy_pytest(target: Path, *, bytecode: bool) -> None:
    _copy(_DISTRIBUTIONS, target, bytecode=bytecode)
    if not bytecode:  # So it is for an image, whose Python may be older than this one.
        _copy(_BACKPORTS, target / "_redhand_backports", bytecode=False)
        (target / "_redhand_backports.pth").write_text(_BACKPORTS_PTH)


def _copy(names: tuple[str, ...], target: Path, *, bytecode: bool) -> None:
    target.mkdir(exist_ok=True)
    for name in names:
        package = distribution(name)
        for top in {file.parts[0] for file in package.files or ()} - {"..", "__pycache__"}:
            source = Path(str(package.locate_file(top)))
            if source.is_dir():
                ignore = None if bytecode else shutil.ignore_patterns("__pycache__", "*.so")
                shutil.copytree(source, target / top, ignore=ignore)
            else:
                shutil.copy2(source, target / top)


def host_python() -> Path:
    """A virtual environment over the harness's interpreter that holds pytest and nothing else."""
    additions = (PYTEST_SCRIPT, *_SPARING_PYTEST.values())
    identity = "\n".join([sys.base_prefix, sys.version, pytest_versions(), *additions])
    return cached("python", hashlib.sha256(identity.encode()).hexdigest()[:16], _make_environment)


def overlay_python(shared: Path, folder: Path) -> None:
    """A throwaway environment that borrows `shared`, and takes whatever is installed later."""
    _packages(folder).mkdir(parents=True)
    (_packages(folder) / "shared.pth").write_bytes(bytes(_packages(shared)))
    shutil.copy(shared / "pyvenv.cfg", folder)
    shutil.copytree(shared / "bin", folder / "bin", symlinks=True)


def _packages(folder: Path) -> Path:
    return Path(sysconfig.get_path("purelib", "venv", {"base": folder}))


def _make_environment(folder: Path) -> None:
    venv.create(folder, symlinks=True)
    interpreter = Path(sys.executable).resolve()
    for link in (folder / "bin").glob("python*"):  # Links on the way may not be mounted.
        link.unlink()
        link.symlink_to(interpreter)
    for script in (folder / "bin").glob("[Aa]ctivate*"):  # They name the draft folder.
        script.unlink()
    packages = _packages(folder)
    copy_pytest(packages, bytecode=True)
    for name, line in _SPARING_PYTEST.items():
        path = packages / "pytest" / name
        path.write_text(path.read_text().replace(_FUTURE, f"{_FUTURE}{line}\n"))
    (folder / "bin" / "pytest").write_text(PYTEST_SCRIPT)
    (folder / "bin" / "pytest").chmod(0o755)
    # pytest loads two of Pygments' hundreds of lexers.
    unused = r"pygments/lexers/(?!__init__|_mapping|python|diff)"
    subprocess.run([interpreter, "-Im", "compileall", "-qq", "-x", unused, packages], check=False)
