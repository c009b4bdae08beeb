"""Go, with `go test`."""

from redhand.languages.base import Conventions, Options, Output, Role, Tool

LANGUAGE = Conventions(
    name="go",
    title="Go",
    grammars={".go": "tree_sitter_go:language"},
    pack="redhand.detectors.languages.go",
    test_names=r".*_test\.go",
    test_folders="testdata|tests?",
    collected=r"[^/_.][^/]*_test\.go",
    helpers=r"test_?(utils?|helpers?|support)",
    build_files=r"go\.(mod|work)",
    settings_files=r"\.(golangci|testcoverage)\.(ya?ml|toml|json)",
    tools=(
        Tool(
            Role.TESTS, ("go",), goal="test", unless=r"-list(=.*)?|-c|-exec[= ](\S*/)?(true|echo)"
        ),
        Tool(Role.TESTS, ("gotestsum", "ginkgo")),
        Tool(Role.LINT, ("go",), goal="vet"),
        Tool(Role.LINT, ("golangci-lint",)),
        Tool(Role.LINT, ("staticcheck", "revive")),
        Tool(Role.SECURITY, ("gosec", "govulncheck")),
    ),
    options=Options(
        filters=("-run", "-skip"),
        bare_filters=("-short",),
        folders=("-C",),
        others=(
            *("-p", "-o", "-timeout", "-count", "-tags", "-parallel", "-cpu", "-bench", "-exec"),
            *("-coverprofile", "-covermode", "-coverpkg", "-ldflags", "-gcflags", "--format"),
        ),
    ),
    output=Output(
        passed=r"^ok +\t(?!.*\[no tests to run\])|^DONE [1-9]\d* tests",
        failed=r"^FAIL(?:$|\t)|^DONE \d+ tests.* [1-9]\d* failures?",
        no_tests=r"no tests to run|\[no test files\]",
        failed_test=r"^ *--- FAIL\b.*",
    ),
)
