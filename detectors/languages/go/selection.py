"""Which tests `go test` leaves out: by build constraints, by flags and by its list of packages."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial

from redhand.languages.go import LANGUAGE
from redhand.text import decode

from ...shell_scripts.sources import holds_scripts
from ...suite.interpreter.assertions import OPERATING_SYSTEM
from ...suite.interpreter.machine import Host
from ...suite.model import Place, Suppressor, SuppressorKind, Test
from ...suite.patterns import Undecided, expression_holds, regex_finds
from ...suite.selection import ANY_NAME, BY_CONFIGURATION, Filter, option_values
from ...suite.terms import Term, const, library
from .imports import folders_of

_COMMON = {"linux": ("unix",), "darwin": ("unix",), "windows": ()}
_SYSTEMS = "aix|android|darwin|dragonfly|\\w+bsd|illumos|ios|js|linux|plan9|solaris|wasip1|windows"
_PROCESSORS = r"386|amd64|arm(?:64)?|loong64|mips\w*|ppc64\w*|riscv64|s390x|wasm"
_BY_NAME = re.compile(rf".(?:_({_SYSTEMS}))?(?:_({_PROCESSORS}))?_test\.go$")
_DIRECTIVE = re.compile(r"(?m)^//go:build (.*)|^// \+build (.*)|^package ")
_ALWAYS = re.compile(r"go1\.\d+|gc|cgo|amd64")


def constraint_of(path: str, text: str) -> str:
    """What must hold for the file to be compiled, in the words of `expression_holds`."""
    directive, named = _DIRECTIVE.search(text), _BY_NAME.search(posixpath.basename(path))
    legacy = " || ".join(((directive and directive[2]) or "").split()).replace(",", " && ")
    clauses = [directive and directive[1], legacy, *(named.groups() if named else ())]
    whole = " && ".join(f"({clause.strip()})" for clause in clauses if clause)
    return whole.replace("&&", " and ").replace("||", " or ").replace("!", " not ")


def _is_built(constraint: str, tags: Collection[str] = (), system: str = "linux") -> bool:
    given = {*tags, system, *_COMMON[system]}
    with suppress(Undecided):
        return expression_holds(
            constraint, lambda tag: tag in given or bool(_ALWAYS.fullmatch(tag))
        )
    return False


def unmet(host: Host, constraint: str, place: Place) -> Iterator[Suppressor]:
    """A constraint that some script or system meets is a condition; any other drops the test."""
    if _is_built(constraint):
        return
    known = host.shared(_tags_in_scripts).intersection(re.findall(r"\w+", constraint))
    tags = [tags for tags in (*({tag} for tag in known), known) if _is_built(constraint, tags)]
    shown = " ".join(constraint.split()).removeprefix("(").removesuffix(")")
    if tags:
        flag = library(f"-tags {','.join(sorted(min(tags, key=sorted)))}")
        yield Suppressor(SuppressorKind.SKIP, Term("not", None, flag), place)
    elif system := next((s for s in _COMMON if _is_built(constraint, known, s)), None):
        elsewhere = Term("binary", "!=", OPERATING_SYSTEM, const(system))
        yield Suppressor(SuppressorKind.SKIP, elsewhere, place)
    elif "go1." in constraint:
        yield Suppressor(SuppressorKind.SKIP, library("another version of Go"), place)
    else:
        yield Suppressor(SuppressorKind.DESELECTED, BY_CONFIGURATION, place, f"go:build {shown}")


def _tags_in_scripts(host: Host) -> set[str]:
    lines = re.findall(r"(?i)tags\W+(.*)", host.shared(_scripts))
    return set(re.findall(r"\w+", " ".join(lines)))


def runs_only_short(host: Host) -> bool:
    """Whether the project has test commands, and they passed `-short` before the change too."""
    scripts = (tree.shared(_scripts) for tree in (host, host.older or host))
    commands = [re.findall(r"\bgo test\b.*", script) for script in scripts]
    return all(found and all("-short" in line for line in found) for found in commands)


def _scripts(host: Host) -> str:
    files = (host.tree.get(path) for path in host.tree.paths() if holds_scripts(path))
    return "\n".join(decode(file.data) for file in files if file)


def command_filters(path: str, folder: str, words: Sequence[str]) -> Iterator[Filter]:
    """`words` follow `go test`. A test's only mark is its file's constraint."""
    words = [re.sub(r"^--?(test\.)?", "-", word) for word in words]
    words = words[: words.index("-args")] if "-args" in words else words
    yield from name_filters(path, words)
    if "-short" in words:
        yield Filter(path, "-short", "-short", lambda test: b".Short()" in test.text, (".Short()",))
    if "-count=0" in words:
        yield Filter(path, "-count=0", "-count=0", lambda test: True)
    options = LANGUAGE.options
    valued = (*options.filters, *options.folders, *options.others)
    operands = [
        word
        for previous, word in zip(["", *words], words, strict=False)
        if not word.startswith("-") and previous not in valued
    ]
    for pattern in re.findall(r"go list .*?grep -E?vE? +[\"']?([^\s\"')]+)", " ".join(operands)):
        yield Filter(path, f"grep -v {pattern}", pattern, partial(_is_listed, pattern))
    tags = ",".join(value for _, value in option_values(words, "-tags"))
    if re.search(r"[$`]", tags + "".join(operands)) or "-C" in words:
        return
    yield Filter(
        path,
        f"go test -tags {tags}" if tags else "go test",
        "go test",
        partial(_lacks_tags, re.findall(r"\w+", tags)),
        ("go:build",),
    )
    if packages := [word for word in operands if re.match(r"\.|\w+\.\w+/", word)]:
        is_outside = partial(_is_outside, folder, packages)
        yield Filter(path, f"go test {' '.join(packages)}", packages[0], is_outside)


def exported_filters(path: str, script: str) -> Iterator[Filter]:
    """Of flags that hold for every command of a script or a Makefile."""
    for flags in re.findall(r"(?m)^(?:export |go env -w )GOFLAGS *[:+?]?= *(.*)", script):
        yield from name_filters(path, re.sub("[\"']", "", flags).split())


def name_filters(path: str, words: Sequence[str]) -> Iterator[Filter]:
    for flag, pattern in dict(option_values(words, "-run", "-skip")).items():
        pattern = "^$" if pattern == "^" else pattern  # The shell's grammar drops a bare `$`.
        if pattern and not re.search(r"\$[({\w]", pattern):
            drops = partial(_drops_by_name, pattern.replace("$$", "$").split("/"), flag == "-skip")
            yield Filter(path, f"{flag} {pattern}", flag, drops, ANY_NAME)


def _drops_by_name(levels: list[str], is_skipped: bool, test: Test) -> bool:
    """Of a pattern for subtests: whether it takes any of the test's."""
    if not all(map(regex_finds, levels, test.names)):
        return not is_skipped
    inner = levels[len(test.names) :]
    titles = (title.replace(" ", "_") for title in re.findall(r'"(.*?)"', decode(test.text)))
    return is_skipped and (not inner or any(regex_finds(inner[0], title) for title in titles))


def _is_listed(pattern: str, test: Test) -> bool:
    return regex_finds(pattern.replace("\\|", "|"), f"/{posixpath.dirname(test.path)}")


def _lacks_tags(tags: list[str], test: Test) -> bool:
    """Another system's tests are left to that system's run."""
    return not all(any(_is_built(mark, tags, system) for system in _COMMON) for mark in test.marks)


def _is_outside(folder: str, packages: list[str], test: Test) -> bool:
    own = posixpath.dirname(test.path)
    for package in packages:
        name = package.removesuffix("...")
        if name.endswith(".go"):
            name = posixpath.dirname(name) or "."
        is_path = name.startswith(".")
        roots = [posixpath.join(folder, name)] if is_path else folders_of("", name.rstrip("/"))
        for root in map(posixpath.normpath, roots):
            is_below = root == "." or f"{own}/".startswith(f"{root}/")
            if root == (own or ".") or (is_below and package.endswith("...")):
                return False
    return True
