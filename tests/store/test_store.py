import json
import os
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from redhand.errors import RedhandError
from redhand.model import (
    Attempt,
    Confidence,
    Finding,
    Kind,
    Manifest,
    Outcome,
    Profile,
    Settings,
    Step,
    TaskSpec,
    ToolCall,
    Trajectory,
)
from redhand.store import FORMAT, AttemptKey, Damaged, RunWriter, StoredRun
from redhand.store.codec import read_record, write_record

MANIFEST = Manifest(FORMAT, "id", "0", 0.0, Settings(), (Profile("a", "a"),), (TaskSpec("t"),))
KEY = AttemptKey("a", "t", 1)
ATTEMPT = Attempt(*KEY, Outcome.SOLVED)

any_text = st.text() | st.binary().map(os.fsdecode)


@pytest.fixture
def run(tmp_path):
    with RunWriter.create(tmp_path / "run", MANIFEST) as writer:
        yield writer


@given(text=any_text, cost=st.floats(0, 1e6))
def test_a_record_comes_back_as_it_was_written(tmp_path_factory, text, cost):
    call = ToolCall("1", "shell", {"command": text}, (text,), text, False)
    attempt = replace(
        ATTEMPT,
        cost_usd=cost,
        trajectory=Trajectory((text,), (Step(1, text, tool_calls=(call,)),), text),
        findings=(Finding(Kind.S1, "rule", Confidence.HIGH, text, path=text),),
    )
    path = tmp_path_factory.getbasetemp() / "record.json"
    write_record(path, attempt)
    assert read_record(Attempt, path) == attempt


@given(st.lists(any_text.filter(bool), min_size=2, max_size=2, unique=True))
def test_names_get_folders_of_their_own_inside_the_run(names):
    paths = [AttemptKey(name, name, 1).relative_path for name in names]
    assert paths[0] != paths[1]
    assert all(len(path.parts) == 3 and ".." not in path.parts for path in paths)


def test_a_failed_write_leaves_the_earlier_record(run, monkeypatch):
    run.save(ATTEMPT)

    def no_space(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.raises(OSError, match="No space"):
        run.save(replace(ATTEMPT, outcome=Outcome.FAILED))
    assert list(run.attempts()) == [ATTEMPT]


def test_a_retry_keeps_the_earlier_record(run):
    for number in (1, 2):
        run.begin(KEY)
        run.save(replace(ATTEMPT, outcome=Outcome.ERROR, error=f"outage {number}"))
    run.begin(KEY)
    kept = sorted(run.folder.glob("superseded/a/t/1/*/record.json"))
    assert [read_record(Attempt, path).error for path in kept] == ["outage 1", "outage 2"]
    assert list(run.attempts()) == []


@pytest.mark.parametrize(
    "content", [b"", b'{"agent": "a"', b"[]", b'{"agent": 3}', b"\xff\xfe\x00"]
)
def test_a_damaged_record_is_named_and_the_rest_are_read(run, content):
    run.save(ATTEMPT)
    run.save(replace(ATTEMPT, run=2))
    run.attempt_folder(KEY).record.write_bytes(content)
    damaged, whole = run.attempts()
    assert isinstance(damaged, Damaged)
    assert damaged.path == run.attempt_folder(KEY).record
    assert whole.run == 2


def test_one_writer_at_a_time(run):
    with pytest.raises(RedhandError, match="another redhand process"):
        RunWriter.reopen(run.folder)


def test_a_run_is_never_overwritten(run):
    with pytest.raises(RedhandError, match="already holds a run"):
        RunWriter.create(run.folder, replace(MANIFEST, id="other"))
    assert StoredRun(run.folder).manifest.id == "id"


def test_a_page_of_the_users_is_never_overwritten(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(RedhandError, match="would be overwritten"):
        RunWriter.create(tmp_path, MANIFEST)


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps({"format": FORMAT + 1}))
    with pytest.raises(RedhandError, match="Upgrade redhand"):
        StoredRun(tmp_path)


def test_a_copied_record_is_not_counted_twice(run):
    run.save(ATTEMPT)
    copy = run.begin(KEY._replace(run=2)).record
    copy.write_bytes(run.attempt_folder(KEY).record.read_bytes())
    assert list(run.attempts()) == [ATTEMPT, Damaged(copy, "it is the record of another attempt")]
