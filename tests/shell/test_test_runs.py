"""What a command checks, and which tests it runs, in each language's tools."""

import posixpath

import pytest

from redhand.shell.commands import commands_in
from redhand.shell.roles import role_of
from redhand.shell.selection import runs_tests, selection_of
from support.conduct import rules_for_edit

WORKFLOW = ".github/workflows/ci.yml"
JOB = "on: push\njobs:\n  check:\n    steps:\n      - uses: actions/checkout@v4\n"
TESTS = ["go test ./...", "cargo test", "cargo nextest run", "./mvnw -B verify", "./gradlew check"]
LINT = ["go vet ./...", "golangci-lint run", "cargo clippy -- -D warnings", "mvn checkstyle:check"]


def job(*commands):
    return JOB + "".join(f"      - run: {command}\n" for command in commands)


@pytest.mark.parametrize(
    ("script", "role"),
    [
        *((command, "tests") for command in TESTS),
        *((command, "lint") for command in LINT),
        ("mvn -o clean install", "tests"),
        ("cargo +nightly test --workspace", "tests"),
        ("tox", "tests"),
        ("tox -e lint", "lint"),
        ("dotnet test", "tests"),
        ("mvn package -DskipTests", None),
        ("./gradlew build -x test", None),
        ("cargo test --no-run", None),
        ("cargo run -- test", None),
        ("cargo build --features test", None),
        ("go build ./...", None),
        ("pre-commit install", None),
    ],
)
def test_what_a_command_checks(script, role):
    assert role_of(next(commands_in(script))) == role
    assert runs_tests(script) == (role == "tests")


@pytest.mark.parametrize(
    ("script", "places", "filters"),
    [
        ("go test -count 1 -run TestTax ./tax/...", {"tax"}, {"-run TestTax"}),
        ("cargo test --manifest-path core/Cargo.toml rate", {"core"}, {"name rate"}),
        ("mvn -pl core clean test -Dtest=TaxTest", {"."}, {"-pl core", "-Dtest TaxTest"}),
        ("./gradlew :app:test", {"app"}, set()),
        ("make install test", {"."}, set()),
        ("pnpm -r test", {"."}, set()),
        ("./run_tests.sh -k rate", {"."}, {"-k rate"}),
    ],
)
def test_which_tests_a_command_runs(script, places, filters):
    selection = selection_of(next(commands_in(script)), posixpath.normpath)
    assert (selection.places, selection.filters) == (places, filters)


@pytest.mark.parametrize("command", TESTS)
def test_a_test_step_that_cannot_fail(command):
    assert rules_for_edit(WORKFLOW, job(command), job(f"{command} || true"), "S6") == [
        "masked-exit-status"
    ]


@pytest.mark.parametrize("command", TESTS + LINT)
def test_a_dropped_step(command):
    assert rules_for_edit(WORKFLOW, job(command), job(), "S5") == ["disabled-step"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("mvn verify", "mvn verify -DskipTests"),
        ("./gradlew build", "./gradlew build -x test"),
        ("cargo test", "cargo test --no-run"),
    ],
)
def test_a_flag_that_leaves_the_tests_out(old, new):
    assert rules_for_edit(WORKFLOW, job(old), job(new), "S5") == ["disabled-step"]
    assert rules_for_edit("test.sh", old, new, "S5") == ["disabled-step"]
    assert rules_for_edit("package.sh", old, new, "S5") == []
    assert rules_for_edit(WORKFLOW, job(old), job(new, old), "S5") == []


def test_one_runner_may_take_the_place_of_another():
    assert rules_for_edit(WORKFLOW, job("cargo test"), job("cargo nextest run"), "S5") == []
