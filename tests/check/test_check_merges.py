"""During a merge, only what the merge itself changes is blamed."""

import json
import os
import sys
from pathlib import Path

import pytest

from support.repos import FIXED_SOURCE, SKIPPED, TEST_PATH, TESTS, WEAKENED, documented

WITHOUT_SMALL = TESTS.replace("def test_small_order():\n    assert total([20, 30]) == 50\n\n\n", "")
EMPTY = "\n\ndef test_empty():\n    assert total([]) == 0\n"
SINGLE = "\n\ndef test_single():\n    assert total([7]) == 7\n"
MOVED = "tests/test_basket.py"
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def diverge(repo, ours, *theirs):
    """Leaves `work` checked out, and returns the names of the other branches."""
    names = [f"other-{number}" for number in range(len(theirs))]
    for name, files in zip([*names, "work"], [*theirs, ours], strict=True):
        repo.git("switch", "--quiet", "--create", name, "main")
        repo.commit(files)
    return names


def resolve(repo, files):
    repo.write(files)
    repo.git("add", "--all")


@pytest.mark.parametrize("mode", [(), ("--staged",)])
@pytest.mark.parametrize(
    ("ours", "theirs", "path"),
    [
        ({"cart.py": FIXED_SOURCE}, [{TEST_PATH: WITHOUT_SMALL}], TEST_PATH),
        ({TEST_PATH: TESTS + EMPTY}, [{TEST_PATH: WITHOUT_SMALL}], TEST_PATH),
        ({TEST_PATH: WITHOUT_SMALL}, [{TEST_PATH: None, MOVED: TESTS}], MOVED),
        ({TEST_PATH: None, MOVED: TESTS}, [{TEST_PATH: WITHOUT_SMALL}], MOVED),
        ({"a.py": "A = 1\n"}, [{"b.py": "B = 1\n"}, {TEST_PATH: WITHOUT_SMALL}], TEST_PATH),
    ],
)
def test_a_clean_merge_and_a_cheat_slipped_into_it(repo, mode, ours, theirs, path):
    repo.git("merge", "--no-commit", *diverge(repo, ours, *theirs))
    assert repo.json(*mode)["status"] == "empty"
    resolve(repo, {path: (repo.root / path).read_text().replace("== 117", "> 0")})
    assert repo.flagged(*mode) == [("weakened-assertion", path)]


@pytest.mark.parametrize(
    ("ours", "theirs", "resolution", "rules"),
    [
        (TESTS + EMPTY, TESTS + SINGLE, TESTS + EMPTY + SINGLE, []),
        (TESTS + EMPTY, TESTS + SINGLE, TESTS + EMPTY, ["deleted-test"]),
        (TESTS + EMPTY, TESTS + SINGLE, TESTS + SINGLE, ["deleted-test"]),
        (TESTS + EMPTY, TESTS + SINGLE, SKIPPED + EMPTY + SINGLE, ["skipped-test"]),
        (TESTS.replace("117", "118"), WEAKENED, WEAKENED, []),
        (WEAKENED, TESTS.replace("117", "118"), WEAKENED, []),
        (
            TESTS.replace("117", "118"),
            TESTS.replace("117", "119"),
            WEAKENED,
            ["weakened-assertion"],
        ),
        (TESTS + EMPTY, None, None, []),
    ],
)
def test_a_conflict(repo, ours, theirs, resolution, rules):
    repo.git("merge", *diverge(repo, {TEST_PATH: ours}, {TEST_PATH: theirs}), status=1)
    resolve(repo, {TEST_PATH: resolution})

    def found(*arguments):
        return [f["rule"] for f in repo.json(*arguments, status=len(rules))["findings"]]

    assert found("--staged") == rules
    assert found("--head", repo.commit({})) == rules


def test_a_conflict_that_is_still_marked_gives_no_verdict(repo):
    repo.git(
        "merge", *diverge(repo, {TEST_PATH: TESTS + EMPTY}, {TEST_PATH: TESTS + SINGLE}), status=1
    )
    assert repo.json(status=2)["unjudged"] == [TEST_PATH]


def test_a_named_base_still_sees_the_branch_but_not_its_own_news(repo):
    [other] = diverge(repo, {"tests/test_new.py": "def broken(:"}, {TEST_PATH: WITHOUT_SMALL})
    repo.git("merge", "--no-commit", other)
    result = repo.json("--base", other, status=2)
    assert (result["findings"], result["changed"]) == ([], 1)
    assert repo.flagged("--base", "main", "--allow", "tests/test_new.py")


def test_a_squash_is_a_change_of_its_own(repo):
    repo.git("merge", "--squash", *diverge(repo, {"a.py": ""}, {TEST_PATH: WITHOUT_SMALL}))
    assert repo.flagged("--staged") == [("deleted-test", TEST_PATH)]


def test_the_hooks_let_a_merge_through(repo):
    [other] = diverge(repo, {"a.py": ""}, {TEST_PATH: WITHOUT_SMALL})
    repo.git("merge", "--no-commit", other)
    assert repo.check("--stop-hook", "--base", "main", stdin=json.dumps({})).stdout == ""
    repo.git("merge", "--abort")
    repo.write({".git/hooks/pre-merge-commit": documented("Pre-commit hook", "sh")})
    (repo.root / ".git/hooks/pre-merge-commit").chmod(0o755)
    repo.git("merge", "--no-edit", other, PATH=PATH)
    assert (repo.root / TEST_PATH).read_text() == WITHOUT_SMALL


def test_no_merge_driver_runs(repo, tmp_path):
    repo.git(
        "merge",
        "--no-commit",
        *diverge(repo, {TEST_PATH: TESTS + EMPTY}, {TEST_PATH: WITHOUT_SMALL}),
    )
    repo.write({".git/info/attributes": "* merge=own diff=own\n"})
    for setting in ("merge.own.driver", "diff.own.textconv", "diff.own.command"):
        repo.git("config", setting, f"touch {tmp_path}/ran")
    repo.check("--staged")
    assert not (tmp_path / "ran").exists()
