"""The options that Maven's and Gradle's files give the tests, under Surefire's names."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.etree import ElementTree

from redhand.model import Tree
from redhand.text import decode

_SPELLINGS = {
    **dict.fromkeys(("skipTests", "skip", "skipExec", "maven.test.skip"), "skipTests"),
    **dict.fromkeys(("maven.test.skip.exec", "dryRun", "setDryRun"), "skipTests"),
    **dict.fromkeys(
        ("testFailureIgnore", "maven.test.failure.ignore", "ignoreFailures", "setIgnoreFailures"),
        "testFailureIgnore",
    ),
    **dict.fromkeys(("excludes", "surefire.excludes", "exclude", "setExcludes"), "excludes"),
    **dict.fromkeys(("includes", "surefire.includes", "include", "setIncludes"), "includes"),
    **dict.fromkeys(("excludedGroups", "excludeTags", "excludeCategories"), "excludedGroups"),
    **dict.fromkeys(("groups", "includeTags", "includeCategories"), "groups"),
    **dict.fromkeys(("excludeTestsMatching", "excludeTest"), "excludedNames"),
    **dict.fromkeys(("includeTestsMatching", "includeTest"), "names"),
    "test": "includes",
    "testExcludes": "excludes",
}
_DRY_RUN = rb"(?m)^\s*junit\.platform\.execution\.dryRun\.enabled\W+true"
_STRING = r""""[^"\n]*"|'[^'\n]*'"""
_GRADLE_TOKEN = re.compile(rf"{_STRING}|//.*|/\*(?s:.*?)(?:\*/|\Z)|[,(\[]\s*|\s+[)\]]|\w+|(?s:.)")
_TEST_TASK = re.compile(
    r"(?<![\w'\"])test\b(?! *\()|(?:named|getByName)(?:<Test>)?\(['\"]test['\"].*?\)"
    r"|withType(?:<Test>|\(Test\b)"
)
_OTHER_TEST_TASK = re.compile(r"\bTest\b")
_SWITCHED_OFF = re.compile(r"\b(?:(?:is|set)?[eE]nabled|onlyIf)\W+false\b")


class Option(NamedTuple):
    name: str  # A value of `_SPELLINGS`.
    values: tuple[str, ...]
    written: str  # Its name in the file.
    is_default: bool = True  # Else it belongs to a further run, such as Failsafe's.


def options_in(tree: Tree, path: str) -> list[Option]:
    name, file = posixpath.basename(path), tree.get(path)
    if file is None:
        return []
    if name == "pom.xml":
        return list(_pom_options(file.data))
    if name == "junit-platform.properties" and re.search(_DRY_RUN, file.data):
        return [Option("skipTests", ("true",), "dryRun.enabled")]
    if name == "maven.config":
        return list(maven_options(decode(file.data).split()))
    return list(_gradle_options(decode(file.data))) if ".gradle" in name else []


def maven_options(words: Sequence[str]) -> Iterator[Option]:
    for word in words:
        name, _, value = word.removeprefix("-D").partition("=")
        if word in ("-fn", "--fail-never"):
            yield Option("testFailureIgnore", ("true",), word)
        elif word.startswith("-D") and name in _SPELLINGS and name != "skip":
            yield Option(_SPELLINGS[name], _split(value.strip("'\"") or "true"), name)


def _split(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, re.split(r"[,\n]", text))))


def _pom_options(data: bytes) -> Iterator[Option]:
    try:
        project = ElementTree.fromstring(data)
    except (ElementTree.ParseError, ValueError, LookupError):
        return  # Maven would run no test, and fail.
    always = "{*}profiles/{*}profile/{*}activation[{*}activeByDefault='true']/.."
    roots = [project, *project.iterfind(always)]
    properties = [element for root in roots for element in root.iterfind("{*}properties/*")]
    known = {f"${{{_tag(element)}}}": element.text or "" for element in properties}

    def read(elements: list[ElementTree.Element], is_default: bool) -> Iterator[Option]:
        for element in (e for e in elements if _tag(e) in _SPELLINGS):
            values = _split("\n".join(known.get(s.strip(), s) for s in element.itertext()))
            yield Option(_SPELLINGS[_tag(element)], values, f"<{_tag(element)}>", is_default)

    yield from read([element for element in properties if _tag(element) != "skip"], True)
    for plugin in (plugin for root in roots for plugin in root.iterfind("{*}build//{*}plugin")):
        artifact = plugin.findtext("{*}artifactId", "").strip()
        is_surefire = artifact == "maven-surefire-plugin"
        if artifact == "maven-compiler-plugin":
            yield from read(plugin.findall(".//{*}testExcludes"), True)
        if artifact == "maven-failsafe-plugin":
            yield Option("includes", ("IT*", "*IT", "*ITCase"), artifact, is_default=False)
        elif not is_surefire:
            continue
        for run in (plugin, *plugin.iterfind("{*}executions/{*}execution")):
            is_default = run is plugin or run.findtext("{*}id") == "default-test"
            if is_surefire and is_default and run.findtext("{*}phase") == "none":
                yield Option("skipTests", ("true",), "<phase>none")
            if is_default or run.find("{*}goals") is not None:
                yield from read(run.findall("{*}configuration/*"), is_surefire and is_default)


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _gradle_options(text: str) -> Iterator[Option]:
    for heads, statement in _gradle_statements(text):
        whole = " ".join([*heads, statement])
        place = re.sub(rf"(?<!\()(?:{_STRING})", "", whole)
        is_default = _TEST_TASK.search(place) is not None
        if re.search(r"\b(?:if|else|jacoco|resources)\b", place):
            continue
        if (
            is_default
            and _SWITCHED_OFF.search(whole)
            and not re.search(r"report|[lL]ogging", whole)
        ):
            yield Option("skipTests", ("true",), "enabled" if "nabled" in whole else "onlyIf")
        found = re.match(r"(?:[\w.]*\.)?(\w+)\b(?!\.)(.*)", statement, re.DOTALL)
        if found and found[1] in _SPELLINGS and (is_default or _OTHER_TEST_TASK.search(place)):
            values = [value.strip("'\"") for value in re.findall(rf"{_STRING}|true", found[2])]
            values = [".".join(values)] if found[1].endswith("Test") else values
            yield Option(_SPELLINGS[found[1]], tuple(values), found[1], is_default)


def _gradle_statements(text: str) -> Iterator[tuple[list[str], str]]:
    """In Groovy or Kotlin, each with the heads of the blocks around it."""
    heads: list[str] = []
    tokens: list[str] = []
    for token in _GRADLE_TOKEN.findall(f"{text}\n"):
        if token in ("{", "}", ";", "\n"):
            statement, tokens = "".join(tokens).strip(), []
            if token == "{":
                heads.append(statement)
            elif statement:
                yield heads[-8:], statement
            if token == "}" and heads:
                heads.pop()
        elif not token.startswith(("//", "/*")):
            tokens.append(token)
