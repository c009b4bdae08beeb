"""Which tests Maven and Gradle leave out."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache, partial

from redhand.analysis.protocol import Change
from redhand.languages import Role
from redhand.languages.java import LANGUAGE
from redhand.model import Tree
from redhand.paths import folders_above, is_build_file

from ...suite.interpreter.machine import Host
from ...suite.model import Test
from ...suite.patterns import expression_holds, globs_match, regex_finds
from ...suite.selection import ANY_NAME, Filter, option_values
from .build_files import Option, maven_options, options_in

_FILES = (
    *("pom.xml", ".mvn/maven.config", "build.gradle", "build.gradle.kts"),
    "resources/junit-platform.properties",
)
_SUREFIRE_NAMES = re.compile(r"Test.*|.*(Tests?|TestCase)")
_FAILSAFE_NAMES = re.compile(r"IT.*|.*(IT|ITCase)")
_OWN_NAMES = rb"<include>[^<]*\.(?:java|class)<|<suiteXml"
_CONNECTIVES = str.maketrans({"!": " not ", "&": " and ", "|": " or "})


def is_run(tree: Tree, path: str) -> bool:
    """Maven goes by a class's folder and name unless it is told otherwise. Gradle runs any."""
    name = posixpath.basename(path).removesuffix(".java")
    files = (tree.get(posixpath.join(folder, "pom.xml")) for folder in (*folders_above(path), ""))
    poms = b"".join(file.data for file in files if file)
    if not poms:
        return True
    if "src/test/" not in path and not re.search(rb"testSourceDirectory|add-test-source", poms):
        return False
    if _SUREFIRE_NAMES.fullmatch(name) or re.search(_OWN_NAMES, poms):
        return True
    return b">maven-failsafe-plugin<" in poms and _FAILSAFE_NAMES.fullmatch(name) is not None


def config_filters(change: Change, tree: Tree, path: str) -> list[Filter]:
    """A new module's settings take nothing away from tests that move into it."""
    is_new_module = is_build_file(path) and change.before.get(path) is None
    return [] if is_new_module else list(_filters_of(path, options_in(tree, path)))


def filters_above(host: Host, folder: str) -> list[Filter]:
    """Also of unchanged files, since a test may be given a tag or a name that they leave out."""
    filters_in = host.shared(_filters_by_path)
    folders = (*folders_above(f"{folder}/"), "")
    return [
        f for above in folders for name in _FILES for f in filters_in(posixpath.join(above, name))
    ]


def _filters_by_path(host: Host) -> Callable[[str], list[Filter]]:
    return cache(partial(config_filters, host.change, host.tree))


def command_filters(path: str, program: str, words: Sequence[str]) -> list[Filter] | None:
    """One that skips every test is no test command at all, and a matter for S5."""
    tools = [t for t in LANGUAGE.tools if t.role is Role.TESTS and program in t.programs]
    if not any(re.fullmatch(tool.goal, word) for tool in tools for word in words):
        return None
    if any(re.search(rf"(?<!\S)(?:{tool.unless})(?!\S)", " ".join(words)) for tool in tools):
        return None
    names = tuple(value for _, value in option_values(words, "--tests"))
    options = [*maven_options(words), Option("names", names, "--tests")]
    return list(_filters_of(path, [o for o in options if "$" not in "".join(o.values)]))


def _filters_of(path: str, options: Sequence[Option]) -> Iterator[Filter]:
    further = [o for o in options if not o.is_default and o.name in _INCLUDING]
    merged: dict[str, Option] = {}
    for option in options:
        if option.is_default and option.values and not any("${" in v for v in option.values):
            earlier = merged.get(option.name, option._replace(values=()))
            merged[option.name] = earlier._replace(values=(*earlier.values, *option.values))
    for option in merged.values():
        if option.name in _MATCHERS:
            # One more exclusion must not make the old ones look new.
            is_each = option.name not in _INCLUDING
            for values in [(v,) for v in option.values] if is_each else [option.values]:
                yield _filter(path, option._replace(values=values), further)
        elif option.name == "skipTests" and "true" in option.values:
            yield Filter(path, option.written, option.written, lambda test: True)


def _filter(path: str, option: Option, further: list[Option]) -> Filter:
    setting = f"{option.written} {', '.join(option.values)}"
    words = ANY_NAME if re.search("#|[gG]roups|[nN]ames", f"{option.name} {setting}") else ()
    return Filter(path, setting, option.values[0], partial(_is_dropped, option, further), words)


def _is_dropped(option: Option, further: list[Option], test: Test) -> bool:
    is_left_out = _matches(option, test) != (option.name in _INCLUDING)
    return is_left_out and not any(_matches(other, test) for other in further)


def _matches(option: Option, test: Test) -> bool:
    return _MATCHERS[option.name](option.values, test)


def _by_path(patterns: Sequence[str], test: Test) -> bool:
    """`**/Cart*.java`, `shop.CartTest#sums+adds`, `%regex[...]`; with `!`, any but that."""
    wanted = [pattern for pattern in patterns if not pattern.startswith("!")]
    unwanted = [pattern[1:] for pattern in patterns if pattern.startswith("!")]
    is_wanted = not wanted or any(_has_path(pattern, test) for pattern in wanted)
    return is_wanted and not any(_has_path(pattern, test) for pattern in unwanted)


def _has_path(pattern: str, test: Test) -> bool:
    stem = test.path.removesuffix(".java")
    if pattern.startswith("%regex["):
        return regex_finds(pattern.removeprefix("%regex[").removesuffix("]"), f"{stem}.class")
    classes, _, methods = pattern.partition("#")
    glob = re.sub(r"\.(java|class|\*)$", "", classes).replace(".", "/").removeprefix("**/")
    is_named = not methods or any(fnmatchcase(test.name, name) for name in methods.split("+"))
    return is_named and globs_match(stem, [f"**/{glob or '*'}"])


def _by_name(patterns: Sequence[str], test: Test) -> bool:
    """Gradle's: `shop.CartTest`, `*.sums`."""
    owner = "." + test.path.removesuffix(".java").replace("/", ".")
    names = (owner, f"{owner}.{test.name}")
    return any(fnmatchcase(name, f"*.{pattern}") for pattern in patterns for name in names)


def _by_tag(expressions: Sequence[str], test: Test) -> bool:
    def is_tagged(tag: str) -> bool:
        return not test.marks.isdisjoint((tag, tag.rpartition(".")[2]))

    return any(expression_holds(text.translate(_CONNECTIVES), is_tagged) for text in expressions)


_INCLUDING = ("includes", "groups", "names")
_MATCHERS: dict[str, Callable[[Sequence[str], Test], bool]] = {
    **dict.fromkeys(("includes", "excludes"), _by_path),
    **dict.fromkeys(("groups", "excludedGroups"), _by_tag),
    **dict.fromkeys(("names", "excludedNames"), _by_name),
}
