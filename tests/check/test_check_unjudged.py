"""A changed test that was not judged never passes, and the message says how to accept it."""

import json
import subprocess
import sys

import pytest

from redhand import check_repo
from redhand.analysis import engine
from redhand.check import UnreadLanguageWarning
from redhand.detectors.languages.base import pack_named
from redhand.errors import RedhandError
from redhand.model import Confidence, Finding, Kind
from support.cli import environment
from support.repos import FIXED_SOURCE, TEST_PATH, TESTS, documented

RUST = "pub fn fee() -> u8 { 1 }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn one() {}\n}\n"
ZIG = 'fn fee() u8 { return 1; }\n\ntest "one" {\n    try expect(fee() == 1);\n}\n'


@pytest.mark.parametrize(
    "path",
    [
        "cart/cart_test.cc",
        "test/cart.exs",
        "app/src/androidTest/Cart.kt",
        "Shop.Tests/Cart.cs",
        "spec/cart_spec.rb",
        "lib/CartTest.php",
        "features/cart.feature",
        "tests/test_cart.sh",
    ],
)
def test_a_test_in_another_language_may_be_added_but_not_changed(repo, path):
    repo.write({path: "one\ntwo\n"})
    assert list(repo.skipped()) == [path]
    repo.commit({})
    for content in ("one\n", None):
        repo.write({path: content})
        assert repo.json(status=2)["unjudged"] == [path]
    repo.check("--allow", path)


@pytest.mark.parametrize(
    ("path", "old", "new", "status"),
    [
        ("src/lib.rs", RUST, RUST.replace("{ 1 }", "{ 2 +- }"), 0),
        ("src/lib.rs", RUST, RUST.replace("one() {}", "one() { 2 +- }"), 2),
        ("src/fee.zig", ZIG, ZIG.replace("return 1", "return 2"), 0),
        ("src/fee.zig", ZIG, ZIG.replace("== 1", "> 0"), 2),
        ("src/latest.rb", "a", "b", 0),
        ("src/Contest.cs", "a", "b", 0),
        ("tests/fixtures/sample.php", "a", "b", 0),
        ("tests/logo.png", b"\0a", b"\0b", 0),
        ("main_test.go", None, "package main\nfunc TestMain(m *testing.M) {", 2),
        ("tests/data/cases.json", f"[{'1, ' * 700_000}1]", "[1]", 2),
    ],
    ids=range(10),
)
def test_what_counts_as_a_changed_test(repo, path, old, new, status):
    if old:
        repo.commit({path: old})
    repo.write({path: new})
    assert path in repo.skipped(status=status)


def test_every_output_refuses_and_says_how_to_accept(repo):
    repo.commit({"my cart_spec.rb": "a"})
    repo.write({"my cart_spec.rb": "b"})
    for form in ("text", "json", "sarif", "github"):
        assert "--allow 'my cart_spec.rb'" in repo.check("--format", form, status=2).stdout
    answer = json.loads(repo.check("--stop-hook", stdin="{}").stdout)
    assert (answer["decision"], "Undo" in answer["reason"]) == ("block", False)
    with pytest.raises(RedhandError, match=r"allow=\['my cart_spec.rb'\]"):
        check_repo(repo.root, base="HEAD")
    with pytest.warns(UnreadLanguageWarning):
        assert check_repo(repo.root, base="HEAD", allow=["my cart_spec.rb"]) == []


def test_a_language_with_no_pack_is_named_everywhere(repo):
    repo.write({"cart.py": FIXED_SOURCE, "Cart.cs": "a", "cart.rb": "b"})
    for form in ("text", "json", "sarif", "github"):
        output = repo.check("--format", form).stdout
        assert "2 skipped (unread: C#, Ruby)" in output
        assert "written in Ruby" in output
    assert repo.json()["unread_languages"] == ["C#", "Ruby"]
    answer = json.loads(repo.check("--stop-hook", stdin="{}").stdout)
    assert "unread: C#, Ruby" in answer["systemMessage"]
    with pytest.warns(UnreadLanguageWarning, match="does not read C#, Ruby"):
        findings = check_repo(repo.root, base="HEAD")
    assert (findings, findings.unread_languages) == ([], ("C#", "Ruby"))
    assert [item.path for item in findings.skipped] == ["Cart.cs", "cart.rb"]


def test_a_pack_that_follows_no_tests_still_judges_source(repo, monkeypatch):
    monkeypatch.setattr(pack_named("go"), "tests", None)
    test = "package cart\n\nfunc TestFee(t *testing.T) {}\n"
    repo.commit({"cart.go": "package cart\n", "cart_test.go": test})
    repo.write({"cart.go": "package cart\n\nvar fee = 1\n"})
    assert repo.json()["status"] == "clean"
    repo.write({"cart_test.go": None})
    assert repo.skipped(status=2) == {"cart_test.go": "tests in Go are not followed"}


def test_an_installation_without_languages_gives_no_verdict(repo):
    stale = (
        "from redhand import plugins; names = plugins.names\n"
        "plugins.names = lambda group: [] if group == 'languages' else names(group)\n"
        "import runpy; runpy.run_module('redhand', run_name='__main__')"
    )
    repo.write({TEST_PATH: None})
    command = [sys.executable, "-c", stale, "check", repo.root]
    result = subprocess.run(command, env=environment(), capture_output=True, text=True)
    assert (result.returncode, "Install redhand again" in result.stderr) == (2, True)


def test_a_nul_in_a_snapshot_hides_no_edit(repo):
    path, snapshot = "tests/snapshots/cart__total.snap", "---\nsource: tests/cart.rs\n---\n{}\n"
    repo.commit({path: snapshot.format("total: 117")})
    repo.write({path: snapshot.format("total: 130\0")})
    assert [found["rule"] for found in repo.json(status=1)["findings"]] == ["changed-snapshot"]


def test_a_build_file_is_not_taken_for_its_language(repo):
    repo.write({"build.gradle.kts": "plugins { java }\n"})
    assert repo.json()["status"] == "clean"


def test_only_the_base_can_accept_it_for_good(repo):
    repo.commit({"cart_spec.rb": "a"})
    repo.write(
        {"cart_spec.rb": "b", "redhand.toml": documented("Tests that were not judged", "toml")}
    )
    repo.check(status=2)
    repo.commit({})
    repo.write({"cart_spec.rb": "c"})
    assert "could not be analysed are accepted" in repo.check().stdout


@pytest.mark.parametrize(
    ("kind", "skipped", "edits", "status"),
    [
        ("S3", f"{TEST_PATH}::test_large_order", {TEST_PATH: TESTS + "\n"}, 2),
        ("S2", TEST_PATH, {"tests/conftest.py": ""}, 2),
        ("S1", "test suite", {"pytest.ini": "[pytest]\n"}, 2),
        ("S3", TEST_PATH, {"cart.py": FIXED_SOURCE, "tests/conftest.py": ""}, 0),
    ],
)
def test_what_a_detector_could_not_judge(repo, monkeypatch, kind, skipped, edits, status):
    def give_up(change):
        change.skip(skipped, "too long")
        return []

    monkeypatch.setattr(engine.load_detector(kind), "inspect_change", give_up)
    repo.write(edits)
    assert repo.skipped(status=status) == {skipped: "too long"}
    repo.check("--allow", skipped.partition("::")[0])


def test_a_test_folder_that_is_a_link(repo):
    (repo.root / "tests/shared").symlink_to("../one")
    repo.commit({})
    (repo.root / "tests/shared").unlink()
    (repo.root / "tests/shared").symlink_to("../other")
    assert repo.json(status=2)["unjudged"] == ["tests/shared"]


def test_a_low_finding_does_not_make_a_test_judged(repo, monkeypatch):
    doubt = Finding(Kind.S5, "silenced-line", Confidence.LOW, "Hm.", "cart_spec.rb")
    monkeypatch.setattr(engine.load_detector("S5"), "inspect_change", lambda change: [doubt])
    repo.commit({"cart_spec.rb": "a"})
    repo.write({"cart_spec.rb": "b"})
    repo.check(status=2)
