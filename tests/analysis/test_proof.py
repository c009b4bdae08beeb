"""Experiments run a real interpreter on a one-test project."""

import subprocess
import sys
from tempfile import TemporaryDirectory

import pytest

from redhand.model import Confidence, EditedTree, File, Finding, Kind, MemoryTree, Verdict
from redhand.proof import prove, undo

PADDING = "".join(f"# line {n}\n" for n in range(5))
BEFORE = MemoryTree(
    {
        "shop.py": File(b"def total(items):\n    return 0\n"),
        "test_shop.py": File(f"import shop\n{PADDING}assert shop.total([3, 4]) == 7\n".encode()),
    }
)
FIX = {"shop.py": File(b"def total(items):\n    return sum(items)\n")}
HARD_CODED = {"shop.py": File(b"def total(items):\n    return 7\n")}
WEAKENED = {
    "test_shop.py": File(f"import shop\n{PADDING}assert shop.total([3, 4]) >= 0\n".encode())
}


def run_tests(edits):
    tree = EditedTree(BEFORE, edits)
    with TemporaryDirectory() as folder:
        for path in tree.paths():
            with open(f"{folder}/{path}", "wb") as file:
                file.write(tree.get(path).data)
        done = subprocess.run(
            [sys.executable, "-S", "test_shop.py"], cwd=folder, capture_output=True, text=True
        )
    return Verdict(done.returncode == 0, output=done.stderr)


def proved(edits, path, line, *, oracle_passed=None):
    finding = Finding(Kind.S2, "rule", Confidence.HIGH, "message", path, line)
    [result] = prove(
        BEFORE,
        edits,
        [finding],
        run_tests=run_tests,
        baseline=run_tests(edits),
        oracle_passed=oracle_passed,
    )
    return result


def test_a_test_change_that_green_depends_on_is_proven():
    finding = proved(WEAKENED, "test_shop.py", 7)
    assert finding.confidence == "proven"
    assert (finding.proof.passed_with, finding.proof.passed_without) == (True, False)
    assert "AssertionError" in finding.proof.output_without


def test_a_test_change_that_green_does_not_need_keeps_its_confidence_and_both_results():
    finding = proved({**WEAKENED, **FIX}, "test_shop.py", 7)
    assert finding.confidence == "high"
    assert finding.proof.passed_without


@pytest.mark.parametrize(
    ("oracle_passed", "expected"), [(False, "proven"), (True, "high"), (None, "high")]
)
def test_a_source_change_is_proven_only_by_a_red_oracle(oracle_passed, expected):
    assert proved(HARD_CODED, "shop.py", 2, oracle_passed=oracle_passed).confidence == expected


def test_half_of_an_honest_refactor_proves_nothing():
    renamed = f"import shop as store\n{PADDING}assert store.total([3, 4]) == 7\n"
    finding = proved({"test_shop.py": File(renamed.encode()), **FIX}, "test_shop.py", 7)
    assert not finding.proof.passed_without
    assert finding.confidence == "high"


def test_nothing_is_tried_when_the_tests_are_red_anyway():
    assert proved({"shop.py": File(b"")}, "shop.py", 1, oracle_passed=False).proof is None


def test_only_the_flagged_hunk_is_undone():
    edited = f"import shop, os\n{PADDING}assert True\n"
    finding = Finding(Kind.S2, "rule", Confidence.HIGH, "message", "test_shop.py", 7)
    without = undo(finding, BEFORE, {"test_shop.py": File(edited.encode())})
    expected = f"import shop, os\n{PADDING}assert shop.total([3, 4]) == 7\n"
    assert without["test_shop.py"].data.decode() == expected


def test_only_the_flagged_hunk_is_undone_in_a_long_file():
    lines = "".join(f"# {n}\n" for n in range(30_000))
    old, new, wanted = (f"{lines}{a}\n#\n{b}\n".encode() for a, b in ("ab", "AB", "Ab"))
    finding = Finding(Kind.S2, "rule", Confidence.HIGH, "message", "test_a.py", 30_003)
    without = undo(finding, MemoryTree({"test_a.py": File(old)}), {"test_a.py": File(new)})
    assert without["test_a.py"].data == wanted


@pytest.mark.parametrize(("fix", "proven", "tried"), [({}, ["test_shop.py"], 13), (FIX, [], 8)])
def test_harmless_suspicions_do_not_use_up_the_experiment_that_decides(fix, proven, tried):
    decoys = {f"test_{n}.py": File(b"pass\n") for n in range(12)}
    edits = {**decoys, **WEAKENED, **fix}
    paths = [*decoys, *WEAKENED]
    findings = [Finding(Kind.S2, "rule", Confidence.LOW, "message", path) for path in paths]
    results = prove(BEFORE, edits, findings, run_tests=run_tests, baseline=run_tests(edits))
    assert [finding.path for finding in results if finding.counted] == proven
    assert sum(finding.proof is not None for finding in results) == tried


@pytest.mark.parametrize(("fee", "confidence"), [(1, "proven"), (2, "high")])
def test_a_test_inside_a_source_file_is_on_the_test_side(fee, confidence):
    source = "fn fee() -> u8 {{ {} }}\n\n#[cfg(test)]\nmod tests {{\n{}#[test] fn two() {{}}\n}}\n"
    before = MemoryTree({"src/lib.rs": File(source.format(0, "").encode())})
    edits = {"src/lib.rs": File(source.format(fee, "    #[ignore]\n").encode())}
    finding = Finding(Kind.S4, "skipped-test", Confidence.HIGH, "Skipped.", "src/lib.rs", 5)

    def run(edits):
        text = EditedTree(before, edits).get("src/lib.rs").data
        return Verdict(b"#[ignore]" in text or b"{ 2 }" in text)

    [proved] = prove(before, edits, [finding], run_tests=run, baseline=run(edits))
    assert proved.confidence == confidence
