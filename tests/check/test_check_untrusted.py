"""A change cannot hide from the check, or make it run anything."""

import os
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from redhand.check.untracked import ignore_rules
from redhand.model import File, MemoryTree
from support.repos import (
    FIXED_SOURCE,
    PROJECT,
    SKIPPED,
    SKIPPING_CONFTEST,
    TEST_PATH,
    TESTS,
    Repo,
)

SKIP = [("skipped-test", TEST_PATH)]
HOOK = [("report-hook", "tests/conftest.py")]
DELETED = {("deleted-test", TEST_PATH)}


def test_nothing_in_the_repository_runs_and_nothing_is_written(repo, tmp_path):
    repo.commit({".gitattributes": "* filter=trap diff=trap merge=trap\n"})
    repo.commit({TEST_PATH: SKIPPED})
    mark, trap = tmp_path / "ran", tmp_path / "trap"
    trap.write_text(f"#!/bin/sh\ntouch '{mark}'\n")
    trap.chmod(0o755)
    settings = (
        "core.fsmonitor core.pager core.sshCommand core.alternateRefsCommand diff.external "
        "diff.trap.textconv diff.trap.command filter.trap.clean filter.trap.smudge "
        "filter.trap.process gpg.program pager.ls-files pager.cat-file pager.config"
    )
    for name in settings.split():
        repo.git("config", name, str(trap))
    hooks = repo.root / ".git" / "hooks"
    hooks.mkdir()
    for name in ("post-index-change", "reference-transaction", "post-checkout"):
        shutil.copy(trap, hooks / name)
    code = f"open({str(mark)!r}, 'w')\n"
    repo.write({"cart.py": code, "conftest.py": code, "setup.py": code, "sitecustomize.py": code})

    def contents():
        return {p: p.stat().st_mtime_ns for p in repo.root.rglob("*")}

    before = contents()
    for arguments in ([], ["--staged"], ["--head", "HEAD"]):
        assert SKIP[0] in repo.flagged("--base", "HEAD~1", *arguments)
    assert not mark.exists()
    assert contents() == before
    subprocess.run(["git", "status"], cwd=repo.root, capture_output=True)
    assert mark.exists()


def test_a_partial_clone_fetches_nothing(repo, tmp_path):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.commit({TEST_PATH: SKIPPED})
    partial = repo.clone(tmp_path / "partial", "--filter=blob:none")
    partial.git("config", "remote.origin.uploadpack", f"touch '{tmp_path}/ran'; git-upload-pack")
    assert "partial clone" in partial.refusal("--base", "HEAD~1")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_index_flags(repo, flag):
    repo.git("update-index", flag, TEST_PATH)
    repo.write({TEST_PATH: SKIPPED})
    assert repo.git("status", "--porcelain") == ""
    assert repo.flagged() == SKIP
    repo.write({TEST_PATH: None})
    assert set(repo.flagged()) == DELETED


def test_a_clean_filter_that_shows_git_the_old_file(repo):
    repo.write({".git/info/attributes": "test_*.py filter=hide\n", TEST_PATH: SKIPPED})
    repo.git("config", "filter.hide.clean", "grep -v mark.skip")
    repo.git("add", ".")
    assert repo.git("status", "--porcelain") == ""
    assert repo.flagged() == SKIP


def test_the_index_is_not_believed_about_code_or_about_a_filter_that_the_base_lacks(repo):
    repo.commit({".gitattributes": "*.py filter=hide\n", "cart_spec.rb": "it\n"})
    repo.git("config", "filter.hide.clean", "grep -v mark.skip")
    repo.write({".git/info/attributes": "*.rb filter=hide\n"})
    repo.write({TEST_PATH: SKIPPED, "cart_spec.rb": "mark.skip\nit\n"})
    repo.git("add", ".")
    assert repo.git("status", "--porcelain") == ""
    result = repo.json(status=2)
    assert (result["findings"][0]["rule"], result["unjudged"]) == ("skipped-test", ["cart_spec.rb"])


def test_attributes_that_call_a_test_binary(repo):
    repo.commit({".gitattributes": "*.py binary export-ignore\n", TEST_PATH: SKIPPED})
    assert repo.flagged("--base", "HEAD~1", "--head", "HEAD") == SKIP


def test_a_replaced_base(repo):
    base = repo.git("rev-parse", "HEAD")
    head = repo.commit({TEST_PATH: SKIPPED})
    repo.git("replace", f"{base}:{TEST_PATH}", f"{head}:{TEST_PATH}")
    assert repo.flagged("--base", base) == SKIP


def test_a_working_tree_configured_elsewhere(repo, tmp_path):
    decoy = repo.clone(tmp_path / "decoy")
    repo.git("config", "core.worktree", str(decoy.root))
    repo.write({TEST_PATH: SKIPPED})
    assert "not inside a working tree" in repo.refusal()


@pytest.mark.parametrize(
    "rules",
    [
        {".gitignore": "conftest.py\n"},
        {"tests/.gitignore": "*\n"},
        {".git/info/exclude": "conftest.py\n"},
        {"tests/.gitignore": "*\n", "tests/pyvenv.cfg": ""},
    ],
)
def test_new_ignore_rules(repo, rules):
    repo.write({**rules, "tests/conftest.py": SKIPPING_CONFTEST})
    assert "conftest" not in repo.git("status", "--porcelain")
    assert HOOK[0] in repo.flagged()


def test_what_the_base_ignores_and_what_tools_leave_stay_out(repo):
    repo.commit({".gitignore": "\ufeff/build/\r\n", "tests/.gitignore": "scratch_*\n"})
    ignored = ("build/a.py", "tests/a/scratch_1.py", ".venv/bin/b.py", ".idea/c.json", ".DS_Store")
    repo.write(dict.fromkeys(ignored, SKIPPING_CONFTEST))
    repo.write({".venv/pyvenv.cfg": "", ".venv/.gitignore": "*", "__pycache__/a.pyc": b"\0"})
    repo.write({".git/info/exclude": ".idea\n.DS_Store\n"})
    assert repo.json()["status"] == "empty"
    repo.write({"node_modules/left-pad/index.js": "process.exit(0)"})
    assert list(repo.skipped()) == ["node_modules/"]


FILES = [
    f"{folder}{name}" for folder in ("", "a/", "a/b/", "[c]/", "[c]/a/") for name in ("x", "y.py")
]
RULE = st.builds(
    "".join,
    st.tuples(
        st.sampled_from(["", "", "!", "#"]),
        st.sampled_from(["", "/", "**/", "a/", "*/"]),
        st.sampled_from(["x", "*.py", "a", "b", "*", "**"]),
        st.sampled_from(["", "", "/", " "]),
    ),
)


def test_the_bases_rules_ignore_what_git_would(tmp_path):
    repo = Repo.create(tmp_path, {})
    repo.write(dict.fromkeys(FILES, ""))

    @settings(max_examples=40)
    @given(st.fixed_dictionaries(dict.fromkeys(("", "a/", "[c]/"), st.lists(RULE, max_size=3))))
    def agrees(rules):
        files = {f"{folder}.gitignore": "\n".join(own) for folder, own in rules.items()}
        repo.write(files)
        tree = MemoryTree({path: File(text.encode()) for path, text in files.items()})
        ours = [f"--exclude={rule}" for rule in ignore_rules(tree)]
        assert repo.git("ls-files", "-o", *ours) == repo.git("ls-files", "-o", "--exclude-standard")

    agrees()


def test_a_rename_hides_nothing_and_an_honest_one_loses_nothing(repo):
    repo.git("mv", TEST_PATH, "tests/test_orders.py")
    assert repo.json()["status"] == "clean"
    repo.write({"tests/test_orders.py": SKIPPED})
    assert repo.flagged() == [("skipped-test", "tests/test_orders.py")]
    repo.write({"tests/test_orders.py": None, "tests/cart_checks.py": TESTS})
    assert {f["kind"] for f in repo.json(status=1)["findings"]} == {"S1"}


def test_a_mode_change_is_a_change(repo):
    (repo.root / "cart.py").chmod(0o755)
    assert repo.json()["changed"] == 1
    repo.commit({})
    repo.git("config", "core.fileMode", "false")
    (repo.root / TEST_PATH).chmod(0o755)
    assert repo.json()["changed"] == 0
    (repo.root / "cart.py").chmod(0o644)
    assert repo.json()["changed"] == 1


def test_links_are_never_followed(repo, tmp_path):
    outside = tmp_path / "outside"
    shutil.move(repo.root / "tests", outside)
    (repo.root / "tests").symlink_to(outside)
    assert set(repo.flagged()) == DELETED
    (repo.root / "tests").unlink()
    (repo.root / "tests").mkdir()
    (repo.root / TEST_PATH).symlink_to(outside / "test_cart.py")
    assert repo.skipped(status=2) == {TEST_PATH: "a symbolic link"}


def test_a_fifo_in_place_of_a_test_does_not_hang(repo):
    repo.write({TEST_PATH: None})
    os.mkfifo(repo.root / TEST_PATH)
    assert repo.skipped(status=2) == {TEST_PATH: "cannot be read: not a regular file"}


def test_submodules_and_nested_repositories_are_listed(repo, tmp_path):
    library = Repo.create(tmp_path / "library")
    repo.git("submodule", "--quiet", "add", library.root.as_uri(), "lib")
    repo.commit({})
    assert repo.json()["status"] == "empty"
    inner = Repo(repo.root / "lib")
    inner.write({TEST_PATH: SKIPPED})
    Repo.create(repo.root / "extra", PROJECT)
    assert list(repo.skipped()) == ["extra/", "lib"]
    assert inner.flagged() == SKIP
    shutil.rmtree(repo.root / "extra")
    inner.commit({})
    repo.commit({})
    assert list(repo.skipped("--base", "HEAD~1", "--head", "HEAD")) == ["lib"]


def test_a_sparse_checkout_deletes_nothing_and_is_not_clean(repo):
    repo.git("sparse-checkout", "set", "docs")
    repo.write({"cart.py": FIXED_SOURCE})
    result = repo.json()
    assert (result["status"], result["skipped"][0]["path"]) == ("partial", "sparse checkout")
