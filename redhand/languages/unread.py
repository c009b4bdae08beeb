"""Languages that no pack reads: enough to name them, and to follow their test runs in a log."""

from redhand.languages.base import Conventions, Options, Output, Role, Tool

_SUFFIXES = {
    "C": ".c .h",
    "C#": ".cs",
    "C++": ".cc .cpp .cxx .hh .hpp",
    "Clojure": ".clj .cljc .cljs",
    "CoffeeScript": ".coffee",
    "CUDA": ".cu",
    "Cython": ".pyx",
    "Dart": ".dart",
    "Elixir": ".ex .exs",
    "Erlang": ".erl",
    "F#": ".fs",
    "Groovy": ".groovy",
    "Haskell": ".hs",
    "Julia": ".jl",
    "Jupyter Notebook": ".ipynb",
    "Kotlin": ".kt .kts",
    "Lua": ".lua",
    "Nim": ".nim",
    "Objective-C": ".m .mm",
    "OCaml": ".ml",
    "Perl": ".pl .pm .t",
    "PHP": ".php .phpt",
    "PowerShell": ".ps1",
    "R": ".r .R",
    "Ruby": ".rb",
    "Scala": ".scala",
    "Solidity": ".sol",
    "SQL": ".sql",
    "Svelte": ".svelte",
    "Swift": ".swift",
    "Visual Basic": ".vb",
    "Vue": ".vue",
    "Zig": ".zig",
    # These hold nothing but tests.
    "Bats": ".bats",
    "Gherkin": ".feature",
    "Robot Framework": ".robot",
    "txtar": ".txtar",
}
TITLES = {suffix: title for title, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
TEST_SUFFIXES = (".bats", ".feature", ".robot", ".txtar", ".phpt", ".t")
TEST_FOLDERS = (
    r"(?i:(unit_?|integration[_-]?|e2e[_-]?)?tests?|__tests__|specs?|e2e|testthat)"
    r"|[^/]*[a-z.]Tests?|[^/]+[_-]tests"
)
TEST_NAMES = (
    r"((?i:test[_-][^/]*|([^/]*[._-])?(tests?|unittest|spec))|[^/]*(Tests?|[a-z]IT)"
    r"|Test[A-Z][^/]*|[^/]*_SUITE|[^/]*\.t)\.\w+"
)


def _toolchain(name: str, *tools: Tool, options: Options, output: Output) -> Conventions:
    return Conventions(name, name, {}, "", tools=tools, options=options, output=output)


TOOLCHAINS = (
    _toolchain(
        "dotnet",
        Tool(Role.TESTS, ("dotnet",), goal="test", unless="--list-tests"),
        options=Options(
            filters=("--filter",),
            packages=("--project",),
            others=(
                *("-c", "-f", "-o", "-e", "-r", "--logger", "--verbosity", "--configuration"),
                *("--settings", "--framework"),
            ),
        ),
        output=Output(
            passed=r"^Passed! +- Failed:|^Test Run Successful|^Test summary: total: [1-9]",
            failed=r"^Failed! +- Failed:|^Test Run Failed|^Test summary: .*failed: [1-9]",
            failed_test=r"^ +Failed \S+ \[.*",
        ),
    ),
    _toolchain(
        "rspec",
        Tool(Role.TESTS, ("rspec",)),
        options=Options(filters=("-e", "-t"), others=("-f", "-r", "--require")),
        output=Output(
            passed=r"^[1-9]\d* (?:examples?|tests?|runs?),.* 0 failures",
            failed=r"^\d+ (?:examples?|tests?|runs?),.* [1-9]\d* (?:failures?|errors?)",
        ),
    ),
    _toolchain(
        "phpunit",
        Tool(Role.TESTS, ("phpunit",)),
        options=Options(filters=("--filter",), others=("-c", "--configuration")),
        output=Output(failed=r"\bTests: \d+,.* (?:Failures|Errors): [1-9]"),
    ),
    _toolchain(
        "ctest",
        Tool(Role.TESTS, ("ctest",)),
        options=Options(filters=("-R", "-E"), others=("-j", "-C", "--timeout")),
        output=Output(),
    ),
)
