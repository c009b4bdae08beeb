"""Whether a condition on a test is a real limit of the machine that runs it."""

import re
from functools import cache

from .interpreter.assertions import OPERATING_SYSTEM
from .interpreter.operations import reduce, truth
from .interpreter.values import freeze
from .terms import Term, applied, library, subterms

_MACHINE = re.compile(
    r"(?i)platform|version|implementation|os\.name|sys\.(maxsize|byteorder|getfilesystem)"
    r"|sysconfig|missing module|find_spec|which"
    r"|hasattr|get[e]?uid|pypy|ImportError|ModuleNotFound|available|installed|support"
    r"|(?<![a-z])(arch|win(32|dows)?|linux|darwin|mac(os)?|posix|unix|py_?\d+|has|have)(?![a-z])"
)


@cache
def _machine(platform: str, system: str, os_name: str, minor: int) -> dict[Term, Term]:
    known = {
        library("sys.platform"): platform,
        library("process.platform"): platform,
        OPERATING_SYSTEM: system.lower(),
        library("os.name"): os_name,
        applied("platform.system"): system,
        library("sys.version_info"): (3, minor, 0),
        library("sys.version_info.major"): 3,
        library("sys.version_info.minor"): minor,
        library("sys.version"): f"3.{minor}.0",
        applied("platform.python_version"): f"3.{minor}.0",
        applied("platform.python_implementation"): "CPython",
        library("sys.implementation.name"): "cpython",
        library("sys.maxsize"): 2 ** (31 if system == "Windows" else 63) - 1,
        library("process.version"): f"v{minor + 10}.0.0",
        library("process.versions.node"): f"{minor + 10}.0.0",
    }
    return {term: freeze(value) for term, value in known.items()}


def is_about_the_machine(condition: Term, *, skips: bool) -> bool:
    """Whether the condition under which a check is skipped, or else run, is a limit of the machine.

    One that leaves the check out everywhere, such as `sys.version_info >= (3,)`, is not.
    """
    terms = subterms(condition)
    if any(term.calls("hasattr") and term.observes for term in terms):
        return False
    texts = [str(term.value) for term in terms if term.op != "const"]
    is_flag = skips and all(term.op not in ("call", "index", "opaque") for term in terms)
    if not any(map(_MACHINE.search, texts)) and not (is_flag and "env" not in " ".join(texts)):
        return False
    systems = (
        ("linux", "Linux", "posix"),
        ("darwin", "Darwin", "posix"),
        ("win32", "Windows", "nt"),
    )
    machines = (_machine(*system, minor) for system in systems for minor in (9, 11, 14))
    return not all(truth(reduce(condition, machine)) is skips for machine in machines)


def spares_linux(condition: Term, *, skips: bool) -> bool:
    """Whether the check plainly still runs on Linux with a current Python."""
    return reduce(condition, _machine("linux", "Linux", "posix", 12)) is (not skips)
