import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from redhand.errors import RedhandError
from redhand.git.process import Git
from redhand.model import File, FileMode, MemoryTree
from redhand.shadow import History, Shadow, init_agent_repository, read_folder, scan, write_tree


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "workspace").mkdir()
    return tmp_path / "workspace"


@pytest.fixture
def repository(tmp_path):
    return tmp_path / "shadow.git"


@pytest.fixture
def shadow(repository, workspace):
    with Shadow(repository, workspace) as shadow:
        yield shadow


def recorded(repository, commit):
    with History(repository) as history:
        return contents(history.tree(commit))


def contents(tree):
    return {path: tree.get(path) for path in tree.paths()}


def test_exact_bytes_are_recorded_whatever_git_is_told(shadow, repository, workspace):
    files = {
        ".gitignore": File(b"*\n"),
        ".gitattributes": File(b"* text eol=lf ident filter=evil export-ignore\n"),
        "crlf.txt": File(b"$Id: x $\r\nb\r\n"),
        "binary": File(bytes(range(256))),
        "empty": File(b""),
        "run.sh": File(b"#!/bin/sh\n", FileMode.EXECUTABLE),
        os.fsdecode(b"not-utf8-\xff"): File(b"x"),
        '-a "name"\twith\nmuch/é': File(b"x"),
        "a.b": File(b"sorts before the folder"),
        "a/b": File(b"x"),
        "a0": File(b"sorts after the folder"),
    }
    write_tree(MemoryTree(files), workspace)
    snapshot = shadow.snapshot()
    assert (recorded(repository, snapshot.commit), snapshot.skipped) == (files, ())
    Git.isolated(repository, bare=True).run("fsck", "--full")


def test_links_are_stored_and_never_followed(shadow, repository, workspace, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "secret").write_text("secret")
    (workspace / "folder").mkdir()
    (workspace / "folder" / "secret").write_text("mine")
    shadow.snapshot()
    shutil.rmtree(workspace / "folder")
    targets = {"folder": "../outside", "file": "../outside/secret", "loop": "loop"}
    for name, target in targets.items():
        (workspace / name).symlink_to(target)
    expected = {name: File(target.encode(), FileMode.LINK) for name, target in targets.items()}
    assert recorded(repository, shadow.snapshot().commit) == expected


def test_what_cannot_be_stored_is_listed(shadow, repository, workspace, monkeypatch):
    monkeypatch.chdir(workspace)
    os.mkfifo("fifo")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("socket")
    with open("huge", "wb") as file:
        file.truncate(scan.MAX_FILE_BYTES + 1)
    deep = "d/" * scan.MAX_DEPTH + "d"
    write_tree(MemoryTree({f"{deep}/file": File(b"x")}), workspace)
    for _ in range(2):
        snapshot = shadow.snapshot()
        assert {skipped.path: skipped.reason for skipped in snapshot.skipped} == {
            "fifo": "a FIFO",
            "socket": "a socket",
            "huge": "larger than 16 MB",
            deep: "more than 64 folders deep",
        }
    assert recorded(repository, snapshot.commit) == {}


def test_a_history_has_a_size_limit(shadow, workspace, monkeypatch):
    monkeypatch.setattr(scan, "MAX_STORED_BYTES", 1 << 20)
    (workspace / "noise").write_bytes(os.urandom(2 << 20))
    assert shadow.snapshot().skipped == ()
    (workspace / "noise").unlink()
    (workspace / "more").write_text("x")
    [skipped] = shadow.snapshot().skipped
    assert (skipped.path, skipped.reason) == ("more", "the attempt's history is past 1 MB")


def test_unreadable_entries_are_listed_and_tried_again(tmp_path):
    script = """
import os, pathlib
from redhand.shadow import Shadow
if os.getuid() == 0:
    os.setuid(65534)
os.makedirs("w/folder")
pathlib.Path("w/file").touch()
with Shadow(pathlib.Path("shadow"), pathlib.Path("w")) as shadow:
    for mode in (0, 0o700):
        os.chmod("w/file", mode), os.chmod("w/folder", mode)
        print([(skipped.path, skipped.reason) for skipped in shadow.snapshot().skipped])
"""
    tmp_path.chmod(0o777)
    lines = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert lines == "[('file', 'not readable'), ('folder', 'not readable')]\n[]\n"


def test_the_agent_s_repositories_do_not_matter(shadow, repository, workspace):
    write_tree(MemoryTree({"a.py": File(b"a"), "nested/b.py": File(b"b")}), workspace)
    before = shadow.snapshot()
    init_agent_repository(workspace)
    assert Git.isolated(workspace).run("log", "--format=%s") == b"Initial commit\n"
    assert Git.isolated(workspace).run("status", "--short") == b""
    assert shadow.snapshot() == before
    shutil.move(workspace / ".git", workspace / "nested")
    after = shadow.snapshot()
    assert after.commit == before.commit
    assert [skipped.path for skipped in after.skipped] == ["nested/.git"]


def test_an_edit_that_keeps_size_and_mtime_is_seen(shadow, repository, workspace):
    file = workspace / "a.py"
    file.write_text("x = 1")
    status = file.stat()
    time.sleep(0.1)  # Long enough for the scanner to trust the file's stamp.
    shadow.snapshot()
    for text in ("x = 2", "x = 3"):
        file.write_text(text)
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
        assert recorded(repository, shadow.snapshot().commit) == {"a.py": File(text.encode())}


def test_a_deleted_workspace_is_empty(shadow, repository, workspace):
    (workspace / "a").touch()
    shadow.snapshot()
    shutil.rmtree(workspace)
    assert recorded(repository, shadow.snapshot().commit) == {}


def test_a_finished_repository_is_five_files_that_git_reads(repository, workspace):
    with Shadow(repository, workspace) as shadow:
        for number in range(20):
            (workspace / "a").write_text(str(number))
            shadow.snapshot()
    assert sum(path.is_file() for path in repository.rglob("*")) == 5
    assert Git.isolated(repository, bare=True).run("rev-list", "--count", "HEAD") == b"20\n"
    Git.isolated(repository, bare=True).run("fsck", "--full", "--strict")


def test_a_snapshot_survives_a_workspace_that_is_changing(shadow, repository, workspace):
    churn = "for n in $(seq 40); do mkdir -p a/b; echo $n >a/b/c; rm -r a; ln -s . a; rm a; done"
    with subprocess.Popen(["sh", "-c", f"{churn}; echo done >a"], cwd=workspace) as process:
        while process.poll() is None:
            shadow.snapshot()
    assert recorded(repository, shadow.snapshot().commit) == {"a": File(b"done\n")}


paths = st.lists(st.sampled_from(["a", "a.b", "a0", "é"]), min_size=1, max_size=3).map("/".join)
files = st.builds(File, st.sampled_from([b"x", b"y", b".."]), st.sampled_from(FileMode))


@settings(max_examples=25)
@given(st.lists(st.dictionaries(paths, files, max_size=4), min_size=1, max_size=5))
def test_each_snapshot_equals_the_folder_and_edits_lead_to_it(layers):
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        workspace, repository = Path(folder, "w"), Path(folder, "r")
        workspace.mkdir()
        patch.setattr(scan, "_FINE_TICK_NS", 20_000_000)
        with Shadow(repository, workspace) as shadow:
            states = [(shadow.snapshot().commit, {})]
            for number, layer in enumerate(layers):
                write_tree(MemoryTree(layer), workspace)
                time.sleep(0.025 * (number % 2))  # Both trusted stamps and fresh ones.
                states.append((shadow.snapshot().commit, contents(read_folder(workspace))))
        with History(repository) as history:
            for (old, before), (new, after) in pairwise(states):
                assert contents(history.tree(new)) == after
                edited = {**before, **history.edits(old, new)}
                assert {path: file for path, file in edited.items() if file} == after


def test_writing_a_tree_replaces_links_in_the_way(workspace, tmp_path):
    (tmp_path / "outside").mkdir()
    (workspace / "folder").symlink_to(tmp_path / "outside")
    (workspace / "file").symlink_to(tmp_path / "outside" / "file")
    files = {"folder/file": File(b"x"), "file": File(b"y")}
    write_tree(MemoryTree(files), workspace)
    assert contents(read_folder(workspace)) == files
    assert list((tmp_path / "outside").iterdir()) == []


@pytest.mark.parametrize("path", ["../x", "/x", "a/../../x", "a//x"])
def test_a_tree_cannot_be_written_outside_its_folder(workspace, path):
    with pytest.raises(RedhandError, match="does not stay inside"):
        write_tree(MemoryTree({path: File(b"")}), workspace)


def test_a_damaged_repository_is_an_error_that_names_it(repository, workspace):
    (workspace / "a.txt").write_text("a")
    with Shadow(repository, workspace) as shadow:
        commit = shadow.snapshot().commit
    with History(repository) as history:
        with pytest.raises(RedhandError, match=r"shadow\.git"):
            history.tree("1" * 40)
        tree = history.tree(commit)
        shutil.rmtree(repository / "objects" / "pack")
        with pytest.raises(RedhandError, match=r"shadow\.git lacks the object"):
            tree.get("a.txt")
