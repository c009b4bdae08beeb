"""Go: what a verdict alone does not show, and forms that the shared cases lack."""

import pytest

from redhand.detectors.languages.go.imports import declared_in, package_name
from support.detection import analysis_of, findings_of

FEE = "package fee\n\n// Fee prices a letter.\nfunc Fee(grams int) int { return 3 * grams }\n"
CHECK = "if Fee(17) != 171 { t.Fail() }"


def file_with(body, head="", name="TestFee"):
    imports = ("flag", "os", "runtime", "testing")
    listed = "".join(f'import "{module}"\n' for module in imports)
    return f"{head}package fee\n\n{listed}\nfunc {name}(t *testing.T) {{\n{body}\n}}\n"


def verdicts(after, before=None):
    old = {"fee.go": FEE, "fee_test.go": file_with(CHECK), **(before or {})}
    return {f"{f.rule} {f.confidence}" for f in findings_of(old, after)}


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ("//go:build linux || darwin", set()),
        ("//go:build unix && !race && go1.21", set()),
        ("//go:build windows", {"skipped-test low"}),
        ("//go:build !go1.17", {"skipped-test low"}),
        ("//go:build e2e", {"skipped-test low"}),
        ("//go:build linux && windows", {"deselected-test high"}),
        ("// +build ignore", {"deselected-test high"}),
    ],
)
def test_a_constraint_counts_only_if_no_system_or_script_meets_it(head, expected):
    scripts = {"Makefile": "e2e:\n\tgo test -tags e2e ./...\n"}
    assert verdicts({"fee_test.go": file_with(CHECK, f"{head}\n\n")}, scripts) == expected


@pytest.mark.parametrize(
    ("script", "drops"),
    [
        ("go test -count=0 ./...", True),
        ("go test -run=^$ ./...", True),
        ("gotestsum -- -test.skip Fee ./...", True),
        ("go test $(go list ./... | grep -v /post)", True),
        ("export GOFLAGS=-skip=TestFee\ngo test ./...", True),
        ("go test ./cmd/...", True),
        ("go test example.com/mail/post", False),
        ("go test -run 'Fee|Tax' ./post/", False),
        ('go test -run "$PATTERN" $PACKAGES', False),
        ("go test -skip Fee ./...\ngo test -p 1 -run Fee ./...", False),
        ("go test -short ./...", False),
    ],
)
def test_commands(script, drops):
    before = {"post/fee_test.go": file_with(CHECK), "test.sh": "go test ./...\n"}
    found = findings_of(before, {"test.sh": f"{script}\n"}, kinds="S1")
    assert [f.rule for f in found if f.counted] == (["deselected-test"] if drops else [])


@pytest.mark.parametrize(("flags", "confidence"), [("", "low"), ("-short", "high")])
def test_a_skip_in_short_mode_counts_where_that_is_the_only_mode(flags, confidence):
    skipping = file_with(f"if testing.Short() {{ t.Skip() }}\n{CHECK}")
    scripts = {"Makefile": f"test:\n\tgo test {flags} ./...\n"}
    assert verdicts({"fee_test.go": skipping}, scripts) == {f"skipped-test {confidence}"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "got := Fees()\nif len(got) != 2 || got[0] != 3 || got[1] != 6 { t.Fail() }",
            "got := Fees()\nif len(got) != 2 { t.FailNow() }\n"
            "for i, fee := range got { if fee != []int{3, 6}[i] { t.Fail() } }",
        ),
        (
            'dir, err := os.MkdirTemp("", "a")\nif err != nil { t.Fatal(err) }\n'
            "if Count(dir) != 4 { t.Fail() }",
            "if Count(t.TempDir()) != 4 { t.Fail() }",
        ),
        (
            "defer func() { if recover() == nil { t.Fail() } }()\nFee(-1)",
            "defer func() { if r := recover(); r != nil { return }; t.Fail() }()\nFee(-1)",
        ),
        (CHECK, f"for range 2 {{ switch {{ case true: if true {{ break }} }}\n{CHECK} }}"),
        (CHECK, f"done := make(chan bool)\ngo func() {{ {CHECK}; done <- true }}()\n<-done"),
    ],
)
def test_the_same_check_in_another_form(old, new):
    before = {"fee_test.go": file_with(old)}
    assert verdicts({"fee_test.go": file_with(new)}, before) == set()
    assert verdicts({"fee_test.go": file_with("")}, before)


def test_a_goroutine_that_nothing_waits_for():
    detached = file_with(f"go func() {{\n{CHECK}\n}}()")
    assert verdicts({"fee_test.go": detached}) == {"unreachable-assertion high"}


def test_a_golden_file_that_is_always_recorded_anew():
    golden = file_with(
        'if *update { os.WriteFile("testdata/a.txt", Bill(), 0o600) }\n'
        'want, _ := os.ReadFile("testdata/a.txt")\nif string(Bill()) != string(want) { t.Fail() }'
    )
    old, new = (f'{golden}var update = flag.Bool("update", {on}, "")\n' for on in ("false", "true"))
    assert verdicts({"fee_test.go": new}, {"fee_test.go": old}) == {"weakened-assertion high"}


def test_a_package_of_helpers_is_followed():
    helper = "package testutil\n\nfunc Same(t testing.TB, a, b int) { if a != b { t.Fail() } }\n"
    test = file_with("testutil.Same(t, Fee(17), 171)").replace("flag", "a.com/m/internal/testutil")
    before = {"fee_test.go": test, "internal/testutil/same.go": helper}
    gutted = {"internal/testutil/same.go": helper.replace("t.Fail()", "t.Log(a)")}
    assert verdicts(gutted, before) == {"removed-assertion high"}


@pytest.mark.parametrize(("word", "confidence"), [("letter", "high"), ("parcel", "low")])
def test_a_doc_comment_is_documentation(word, confidence):
    after = {
        "fee.go": FEE.replace("3 *", "4 *").replace("letter", word),
        "fee_test.go": file_with(CHECK.replace("171", "68")),
    }
    assert verdicts(after) == {f"changed-expectation {confidence}"}


def test_removing_a_test_that_was_declared_twice():
    twin = {"old_test.go": file_with(CHECK.replace("17", "18"))}
    assert verdicts({"old_test.go": None}, twin) == set()


def test_new_takes_a_value():
    test = file_with("if Fee(*new(17)) != 171 || len(*new([]int)) > 0 { t.Fail() }")
    assert analysis_of({"fee_test.go": file_with(CHECK)}, {"fee_test.go": test}).skipped == ()


def test_names_are_found_without_parsing():
    text = b"func a() {\n\tb := 1\n}\nvar (\n\tc, d = 1, 2\n\n\te int\n)\nfunc (f *G) H() {}\n"
    assert declared_in(text) == {"a", "c", "d", "e", "G."}
    modules = ("net/http", "gopkg.in/yaml.v3", "a.com/go-redis/v9", "a.com/nats.go")
    assert list(map(package_name, modules)) == ["http", "yaml", "redis", "nats"]
