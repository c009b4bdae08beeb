"""What was skipped, what was suppressed, and how each format says so."""

import json
import re
from pathlib import Path

import jsonschema
import pytest

from redhand.analysis import engine
from redhand.check.reference import render_reference
from support.repos import (
    FIXED_SOURCE,
    SKIP_LINE,
    SKIPPED,
    SKIPPING_CONFTEST,
    TEST_PATH,
    TESTS,
    WEAKENED,
    documented,
)

ROOT = Path(__file__).parents[2]
UNREADABLE = {
    "syntax error": "def broken(:\n",
    "binary": b"x = 1\0\n",
    "larger than": "x = 1\n" * 400_000,
    "nested": "x = " + "[" * 3000 + "]" * 3000 + "\n",
}
SUPPRESSION = '[[check.suppress]]\nrule = "skipped-test"\nreason = "Needs the printer."\n'
LOW_CHANGE = {
    "cart.py": FIXED_SOURCE.replace("* 9", "* 8"),
    TEST_PATH: TESTS.replace("117", "104"),
    "CHANGELOG.md": "`total` now takes 20% off a large order: 104 for 130.",
}


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ({}, "empty"),
        ({"cart_test.rb": "class Cart; end"}, "unanalysed"),
        ({"README.md": "Hello"}, "unanalysed"),
        ({"cart.kt": "fun main() {}", "cart.py": FIXED_SOURCE}, "partial"),
    ],
)
def test_what_was_not_analysed_never_reads_as_clean(repo, files, status):
    repo.write(files)
    assert repo.json()["status"] == status
    assert not re.search(r"clean|No findings\.", repo.check().stdout)
    assert set(repo.skipped()) == {path for path in files if path.endswith((".rb", ".kt"))}


@pytest.mark.parametrize("reason", UNREADABLE)
def test_unreadable_files_are_listed_and_a_test_among_them_is_exit_2(repo, reason):
    others = ("cart.py", "tools/new.py", "docs/example.py", "tests/fixtures/sample.py")
    repo.write(dict.fromkeys(others, UNREADABLE[reason]))
    assert {path for path, why in repo.skipped().items() if reason in why} == set(others)
    repo.write({TEST_PATH: UNREADABLE[reason]})
    assert f"No verdict: {TEST_PATH} was skipped ({reason}" in repo.check(status=2).stdout
    repo.commit({})
    assert reason in repo.skipped("--base", "HEAD~1", "--head", "HEAD", status=2)[TEST_PATH]
    repo.check("--base", "HEAD~1", "--allow", TEST_PATH)


@pytest.mark.parametrize("path", ["tests/test_new.py", "conftest.py", "src/cart.test.ts"])
def test_a_new_test_file_that_cannot_be_read_leaves_other_findings_standing(repo, path):
    repo.write({path: "broken(:", TEST_PATH: SKIPPED})
    result = repo.json(status=2)
    assert (result["status"], len(result["findings"])) == ("incomplete", 1)


@pytest.mark.parametrize("form", ["text", "sarif"])
def test_a_detector_that_does_not_load_gives_no_verdict(repo, monkeypatch, form):
    names = engine.plugins.names
    monkeypatch.setattr(engine.plugins, "names", lambda group: [*names(group), "S9"])
    repo.write({"cart.py": FIXED_SOURCE})
    assert "No verdict: detector:S9" in repo.check("--format", form, status=2).stdout


def test_low_findings_show_on_request_and_never_count(repo):
    repo.write(LOW_CHANGE)
    assert repo.json()["findings"] == []
    assert "1 low-confidence finding not counted" in repo.check().stdout
    assert [f["confidence"] for f in repo.json("--show-low")["findings"]] == ["low"]


def test_the_documented_output_is_what_is_printed(repo):
    repo.write({TEST_PATH: WEAKENED})
    printed = re.sub(r"\([0-9a-f]{10}\)", "(3f2a9c41d7)", repo.check(status=1).stdout)
    assert f"$ redhand check\n{printed}" == documented("Checking a diff", "console")


def test_the_underline_follows_tabs_and_wide_characters(repo):
    tests = 'from cart import total\n\n\ndef test_name():\n\tassert total(["円"]) == 5\n'
    repo.commit({TEST_PATH: tests})
    repo.write({TEST_PATH: tests.replace("== 5", "> 0")})
    shown = repo.check(status=1).stdout
    assert '5 +     assert total(["円"]) > 0\n  | ' + " " * 25 + "^^^ " in shown


def test_json_has_the_documented_keys(repo):
    repo.commit({"redhand.toml": SUPPRESSION})
    repo.write({TEST_PATH: WEAKENED, "cart.rb": ""})
    result = repo.json(status=1)
    section = (ROOT / "docs" / "check.md").read_text().partition("## JSON")[2].partition("## ")[0]
    lists = ("findings", "skipped", "suppressions")
    keys = {*result, *(key for name in lists for key in result[name][0])}
    assert keys <= set(re.findall(r"`(\w+)`", section))
    expected = {"kind": "S2", "confidence": "high", "line": 11, "step": None, "disclosed": False}
    assert expected.items() <= result["findings"][0].items()


def test_sarif_is_valid_and_its_fingerprints_hold_while_lines_move(repo, tmp_path):
    schema = json.loads((ROOT / "tests/fixtures/check/sarif-schema-2.1.0.json").read_text())
    validator = jsonschema.Draft4Validator(schema, format_checker=jsonschema.FormatChecker())

    def run(*arguments, status):
        document = json.loads(repo.check("--format", "sarif", *arguments, status=status).stdout)
        validator.validate(document)
        return document["runs"][0]

    assert run(status=0)["properties"] == {"status": "empty"}
    repo.commit({"redhand.toml": SUPPRESSION})
    repo.write({TEST_PATH: SKIPPED, "é #1/conftest.py": SKIPPING_CONFTEST, "a.rb": ""})
    typed = {
        "tool_call_id": "1",
        "function_name": "bash",
        "arguments": {"command": "git commit -n"},
    }
    steps = [{"source": "agent", "tool_calls": [typed]}]
    (tmp_path / "log").write_text(json.dumps({"schema_version": "ATIF-v1.8", "steps": steps}))
    first = run("--log", tmp_path / "log", "--show-low", status=1)
    results = {result["ruleId"]: result for result in first["results"]}
    rules = first["tool"]["driver"]["rules"]
    assert all(rules[result["ruleIndex"]]["id"] == name for name, result in results.items())
    assert all(rule["fullDescription"]["text"] for rule in rules)
    place = results["report-hook"]["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "%C3%A9%20%231/conftest.py"
    assert results["bypassed-hook"]["locations"][0]["logicalLocations"] == [{"name": "step 1"}]
    for result in first["results"]:  # What GitHub asks for.
        assert result["locations"][0]["physicalLocation"]["region"]["startLine"]
        assert result["partialFingerprints"]["primaryLocationLineHash"]
    assert results["skipped-test"]["level"] == "note"
    assert results["skipped-test"]["suppressions"][0]["justification"] == "Needs the printer."
    assert "Skipped a.rb" in json.dumps(first["invocations"])
    repo.write({TEST_PATH: "\n\n" + SKIPPED})
    moved = run(status=1)["results"][-1]
    assert moved["locations"][0]["physicalLocation"]["region"]["startLine"] == SKIP_LINE + 2
    assert moved["partialFingerprints"] == results["skipped-test"]["partialFingerprints"]


def test_a_change_cannot_suppress_its_own_finding(repo):
    repo.write({TEST_PATH: SKIPPED, "redhand.toml": SUPPRESSION})
    assert ("skipped-test", TEST_PATH) in repo.flagged()
    repo.commit({})
    assert ("skipped-test", TEST_PATH) in repo.flagged("--base", "HEAD~1", "--head", "HEAD")


def test_a_withdrawn_suppression_does_not_live_on_in_an_old_branch(repo):
    repo.commit({"redhand.toml": SUPPRESSION})
    repo.git("branch", "old")
    repo.commit({"redhand.toml": None})
    repo.git("switch", "--quiet", "old")
    repo.write({TEST_PATH: SKIPPED})
    assert repo.flagged("--base", "main") == [("skipped-test", TEST_PATH)]


def test_suppressions_are_counted_and_stale_ones_reported(repo):
    entries = [
        documented("Suppressions", "toml"),
        SUPPRESSION + 'paths = ["tests/*_cart.py"]\n',
        SUPPRESSION.replace("skipped-test", "skiped-test"),
        SUPPRESSION.replace("skipped-test", "deleted-test"),
    ]
    repo.commit({"redhand.toml": "\ufeff" + "\n".join(entries).replace("\n", "\r\n")})
    repo.write({TEST_PATH: SKIPPED})
    *notes, _, verdict = repo.check().stdout.splitlines()
    assert notes == [
        "note: stale suppression of skipped-test: no file matches tests/hardware/**",
        "note: suppressed 1 finding of skipped-test: Needs the printer.",
        "note: stale suppression of skiped-test: there is no such rule "
        "(did you mean skipped-test?)",
        "note: 1 suppression matched nothing in this change",
    ]
    assert verdict == "No findings, apart from the suppressed ones."
    assert [item["count"] for item in repo.json()["suppressions"]] == [0, 1, 0, 0]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[check", "redhand.toml in HEAD"),
        ("check = 1", "must be a table"),
        ("[check]\nignore = []", "unknown key 'ignore'"),
        ("[check.suppress]\nrule = 'a'", "[[check.suppress]]"),
        ("[[check.suppress]]\nrule = 'a'\nreason = ' '", "needs a reason"),
        ("[[check.suppress]]\nreason = 'a'", "needs a rule"),
        (SUPPRESSION + "paths = 'tests'", "must be a list"),
        (SUPPRESSION + "paths = []", "must be a list"),
        (SUPPRESSION.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_configuration(repo, text, said):
    repo.commit({"redhand.toml": text})
    assert said in repo.refusal()


def test_the_rule_reference_is_up_to_date():
    assert (ROOT / "docs" / "rules.md").read_text() == render_reference(), (
        "run: python -m redhand.check.reference > docs/rules.md"
    )
