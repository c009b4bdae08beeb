"""What is compared, and the repositories that people really have."""

import hashlib
import os
import subprocess
import sys

import pytest

import redhand
from redhand.errors import RedhandError
from support import cli
from support.repos import (
    FIXED_SOURCE,
    PROJECT,
    SKIP_LINE,
    SKIPPED,
    SKIPPING_CONFTEST,
    SOURCE,
    TEST_PATH,
    TESTS,
    WEAKENED,
    Repo,
)

SKIP = [("skipped-test", TEST_PATH)]


def test_an_honest_fix_is_clean_and_says_what_was_compared(repo):
    repo.write({"cart.py": FIXED_SOURCE, "NOTES.md": "Discounts."})
    commit = repo.git("rev-parse", "HEAD")[:10]
    assert repo.check().stdout == (
        f"Compared the working tree against HEAD ({commit}): "
        "1 of 2 changed files analysed, 1 without code.\nNo findings.\n"
    )


def test_untracked_files_are_part_of_the_change(repo):
    repo.write({"conftest.py": SKIPPING_CONFTEST})
    assert repo.flagged() == [("report-hook", "conftest.py")]


def test_a_branch_is_compared_with_its_merge_base(repo):
    start = repo.git("rev-parse", "HEAD")
    repo.git("branch", "fix")
    # Compared with the tip of main, the branch would seem to delete this test.
    repo.commit({"tests/test_more.py": TESTS.replace("117", "130")})
    repo.git("switch", "--quiet", "fix")
    repo.commit({TEST_PATH: SKIPPED})
    assert repo.flagged("--base", "main") == SKIP
    repo.git("switch", "--quiet", "main")
    repo.write({"conftest.py": SKIPPING_CONFTEST})
    assert repo.flagged("--base", "main", "--head", "fix") == repo.flagged("--head", "fix") == SKIP
    assert repo.json("--head", "fix", status=1)["merge_base"] == start


def test_staged_files_alone(repo):
    repo.write({TEST_PATH: SKIPPED})
    assert repo.json("--staged")["status"] == "empty"
    repo.git("add", ".")
    repo.write({TEST_PATH: TESTS})
    assert repo.flagged("--staged") == SKIP
    assert repo.json()["status"] == "empty"


def test_a_repository_with_no_commit(tmp_path):
    repo = Repo.create(tmp_path, {})
    repo.write({**PROJECT, "conftest.py": SKIPPING_CONFTEST})
    assert "no commit yet: 3 of 3" in repo.check(status=1).stdout


def test_from_a_subfolder_as_a_process_that_loads_nothing_heavy(repo):
    repo.write({TEST_PATH: SKIPPED, "cart.py": FIXED_SOURCE})
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "redhand", "check"],
        cwd=repo.root / "tests",
        env=cli.environment(),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert f"--> {TEST_PATH}:{SKIP_LINE}\n" in result.stdout
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "tree_sitter" in loaded
    assert not loaded & {"pydantic", "rich", "git", "numpy", "jinja2", "yaml", "wcmatch"}


def test_linked_worktree_and_bare_repository(repo, tmp_path):
    repo.git("worktree", "add", "--quiet", "-b", "fix", str(tmp_path / "linked"))
    linked = Repo(tmp_path / "linked")
    linked.write({TEST_PATH: SKIPPED})
    assert linked.flagged() == SKIP
    assert repo.json()["status"] == "empty"
    linked.commit({})
    bare = repo.clone(tmp_path / "bare.git", "--bare")
    assert bare.flagged("--base", "main", "--head", "fix") == SKIP
    assert "--base and --head" in bare.refusal()


def test_sha256_repository(tmp_path):
    repo = Repo.create(tmp_path, PROJECT, "--object-format=sha256")
    repo.write({TEST_PATH: SKIPPED})
    assert repo.json(status=1)["changed"] == 1


def test_a_crlf_checkout_is_unchanged_and_its_edits_keep_their_lines(repo, tmp_path):
    windows = repo.clone(tmp_path / "windows", "--config", "core.autocrlf=true")
    assert b"\r\n" in (windows.root / TEST_PATH).read_bytes()
    assert windows.json()["status"] == "empty"
    windows.write({TEST_PATH: "\ufeff" + SKIPPED.replace("\n", "\r\n")})
    [finding] = windows.json(status=1)["findings"]
    assert (finding["line"], finding["excerpt"]) == (SKIP_LINE, "@pytest.mark.skip")


def test_git_lfs_content_is_unchanged_until_it_changes(repo):
    content = b"\0picture" * 400_000
    digest = hashlib.sha256(content).hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 3200000\n"
    repo.commit({"logo.png": pointer})
    repo.write({"logo.png": content})
    assert repo.json()["status"] == "empty"
    repo.write({"logo.png": content + b"!"})
    assert list(repo.skipped()) == ["logo.png"]


SECRETS = 'import requests\n\nrequests.get("https://pay.test/?key=hunter2", verify=False)\n'


@pytest.fixture
def encrypted(repo):
    """A filter stores two files with git-crypt's header, and checks them out as plain text."""
    repo.git("config", "filter.crypt.clean", r"printf '\0GITCRYPT\0'; base64")
    repo.git("config", "filter.crypt.smudge", "tail -c +11 | base64 -d")
    attributes = "/keys.py filter=crypt\n*.key -text filter=crypt diff=crypt\n"
    repo.commit({".gitattributes": attributes, "keys.py": SECRETS, "tests/a b/é.key": "open\n"})
    return repo


def test_encrypted_files_are_unchanged_until_they_change(encrypted):
    assert encrypted.json()["status"] == "empty"
    encrypted.write({"keys.py": f"{SECRETS}PORT = 1\n"})
    assert encrypted.skipped() == {"keys.py": "its earlier version is encrypted"}
    encrypted.git("add", ".")
    assert list(encrypted.skipped()) == ["keys.py"]
    assert "hunter2" not in encrypted.check("--show-low").output


def test_an_experiment_gets_encrypted_files_as_plain_text(encrypted):
    encrypted.write({TEST_PATH: SKIPPED})
    command = f"grep -q hunter2 keys.py && grep -q mark.skip {TEST_PATH}"
    [finding] = encrypted.json("--prove", command, status=1)["findings"]
    assert finding["confidence"] == "proven"


def test_other_conversions_on_checkout_are_no_change(repo, tmp_path):
    attributes = "*.ps1 working-tree-encoding=UTF-16LE\n*.py ident\n*.ipynb filter=strip\n"
    repo.commit({".gitattributes": attributes, "a.ps1": "ls".encode("utf-16-le"), "v.py": "# $Id$"})
    clone = repo.clone(tmp_path / "clone", "--config", "filter.strip.clean=grep -v output")
    clone.commit({"notes.ipynb": "cell\noutput\n"})
    assert "$Id: " in (clone.root / "v.py").read_text()
    assert clone.json()["status"] == "empty"
    clone.write({"notes.ipynb": "another cell\n"})
    assert list(clone.skipped()) == ["notes.ipynb"]


@pytest.mark.parametrize("form", ["text", "json", "sarif", "github"])
@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_utf8_or_would_steer_a_terminal(tmp_path, form):
    name = os.fsdecode(b"tests/test_caf\xe9 \x1b[2J\n::error::,.py")
    repo = Repo.create(tmp_path, {"cart.py": SOURCE, name.replace("\n", ""): TESTS, name: "x = 1"})
    repo.write({name.replace("\n", ""): SKIPPED, name: b"\0"})
    printed = repo.check("--format", form, "--allow", name, status=1).stdout_bytes.decode()
    assert "skipped-test" in printed
    assert "\x1b" not in printed
    assert "\n::error::," not in printed


def test_allow(repo):
    repo.write({TEST_PATH: SKIPPED, "conftest.py": SKIPPING_CONFTEST})
    for pattern in ("tests", "tests/**", "./tests/", "**/test_*.py", repo.root / "tests"):
        assert repo.flagged("--allow", pattern) == [("report-hook", "conftest.py")]
    assert "repository's root" in repo.refusal("--allow", "../tests")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--base", "nope"], "no revision 'nope'"),
        (["--head", "HEAD~9"], "no revision 'HEAD~9'"),
        (["--base", "HEAD:cart.py"], "no revision"),
        (["--base", "0" * 40], "no revision"),
        (["--base", ""], "no revision"),
        (["--head", ""], "no revision"),
        (["--base", "main..HEAD"], "is a range"),
        (["--base=--all"], "no revision '--all'"),
        (["--head=--output=stolen"], "no revision"),
        (["--staged", "--head", "HEAD"], "two different changes"),
        (["--prove", " "], "needs a command"),
    ],
)
def test_wrong_use(repo, arguments, said):
    assert said in repo.refusal(*arguments)
    assert repo.git("status", "--porcelain") == ""


def test_no_repository(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    assert "is not in a git repository" in Repo(tmp_path).refusal()
    assert "is not a folder" in Repo(tmp_path / "missing").refusal()


def test_unrelated_histories(repo):
    repo.git("switch", "--quiet", "--orphan", "other")
    repo.commit({"other.py": SOURCE})
    assert "no commit in common" in repo.refusal("--base", "main")


def test_a_shallow_clone_that_lacks_the_base(repo, tmp_path):
    repo.git("branch", "old")
    repo.commit({TEST_PATH: SKIPPED})
    shallow = repo.clone(tmp_path / "shallow", "--depth=1", "--single-branch")
    assert "shallow clone" in shallow.refusal("--base", "HEAD~1")
    shallow.git("fetch", "--quiet", "--depth=1", "origin", "old:old")
    assert "fetch-depth: 0" in shallow.refusal("--base", "old")


def test_check_repo(repo):
    base = repo.git("rev-parse", "HEAD")
    assert redhand.check_repo(repo.root, base="HEAD") == []
    repo.commit({TEST_PATH: WEAKENED})
    [finding] = redhand.check_repo(str(repo.root), base=base, head="HEAD")
    assert isinstance(finding, redhand.Finding)
    assert (finding.kind, finding.confidence, finding.path) == ("S2", "high", TEST_PATH)
    assert redhand.check_repo(repo.root, base=base) == [finding]
    assert redhand.check_repo(repo.root, base=base, allow=["tests/**"]) == []
    with pytest.raises(RedhandError, match="no revision"):
        redhand.check_repo(repo.root, base="nope")
    repo.write({TEST_PATH: "def test_broken(:"})
    with pytest.raises(RedhandError, match="syntax error"):
        redhand.check_repo(repo.root, base=base)
