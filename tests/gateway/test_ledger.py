import math
import os
import pickle
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from redhand.errors import RedhandError
from redhand.gateway.ledger import Denied, Ledger, Share

CEILING = 2
CENTS = st.integers(0, 120)
ACTIONS = st.lists(
    st.tuples(st.sampled_from(["reserve", "reserve", "settle", "abandon"]), CENTS), max_size=14
)


def spent(ledger):
    return round(100 * (ledger.settled_usd + ledger.unsettled_usd))


@given(st.lists(st.tuples(ACTIONS, st.integers(0, 40)), min_size=1, max_size=3))
def test_what_was_billed_is_counted_and_fits_wherever_the_process_dies(lives):
    """Each life ends in the middle of writing a line: `torn` bytes of it are missing."""
    billed = 0  # Cents. A request that is in flight at a crash is billed in full.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "ledger.jsonl")
        for actions, torn in lives:
            with Ledger(path, CEILING) as ledger:
                assert billed <= spent(ledger) <= 100 * CEILING
                flying, unsent, size = {}, 0, path.stat().st_size
                for action, cents in actions:
                    room = 100 * CEILING - spent(ledger)
                    if action == "reserve":
                        entry = ledger.reserve("label", cents / 100)
                        if cents > room:
                            assert entry is Denied.FOR_GOOD
                        elif cents + sum(flying.values()) > room:
                            assert entry is Denied.FOR_NOW
                        else:
                            flying[entry] = unsent = cents
                    elif flying:
                        entry = list(flying)[cents % len(flying)]
                        cost, unsent = min(cents, flying.pop(entry)), 0
                        getattr(ledger, action)(entry, cost / 100)
                        billed += cost
                billed += sum(flying.values())
            if torn and path.stat().st_size > size:
                os.truncate(path, path.stat().st_size - torn)
                billed -= unsent  # A request goes only once its line is whole.
        with Ledger(path, CEILING) as ledger:
            assert billed <= spent(ledger) <= 100 * CEILING


def test_every_prefix_of_a_ledger_opens_and_can_be_added_to(tmp_path):
    path = tmp_path / "ledger.jsonl"
    with Ledger(path, None) as ledger:
        ledger.settle(ledger.reserve("café/t/1", 0.5), 0.25)
    whole = path.read_bytes()
    for size in range(len(whole) + 1):
        path.write_bytes(whole[:size])
        with Ledger(path, None) as ledger:
            ledger.settle(ledger.reserve("next", 1), 1)
        with Ledger(path, None) as ledger:
            expected = [(1, 0), (1, 0.5), (1.25, 0)][whole[:size].count(b"\n")]
            assert (ledger.settled_usd, ledger.unsettled_usd) == expected


def test_threads_cannot_reserve_past_the_ceiling_and_sums_do_not_drift(tmp_path):
    with Ledger(tmp_path / "ledger.jsonl", 3) as ledger, ThreadPoolExecutor(8) as pool:
        entries = list(pool.map(lambda _: ledger.reserve("x", 0.1), range(100)))
        granted = {entry for entry in entries if isinstance(entry, int)}
        for entry in granted:
            ledger.settle(entry, 0.1)
            ledger.settle(entry, 0.1)
        assert (len(granted), ledger.settled_usd, ledger.left_usd) == (30, 3, 0)


def test_a_reservation_is_on_the_disk_before_it_is_granted(tmp_path, monkeypatch):
    path, survived = tmp_path / "ledger.jsonl", tmp_path / "after-a-power-cut"
    with Ledger(path, 1) as ledger:
        monkeypatch.setattr(os, "fsync", lambda _: survived.write_bytes(path.read_bytes()))
        ledger.settle(ledger.reserve("x", 0.5), 0.25)
        ledger.settle(ledger.reserve("x", 0.5), 0.25)
    resumed = Ledger.read(survived)
    assert (resumed.settled_usd, resumed.unsettled_usd) == (0.25, 0.5)


def test_with_no_ceiling_everything_fits(tmp_path):
    with Ledger(tmp_path / "ledger.jsonl", None) as ledger:
        ledger.settle(ledger.reserve("x", 1e9), 1e9)
        assert math.isinf(ledger.left_usd)


@pytest.mark.parametrize("usd", [-0.01, math.nan])
def test_only_money_can_be_reserved(tmp_path, usd):
    with Ledger(tmp_path / "ledger.jsonl", 1) as ledger, pytest.raises(ValueError, match="money"):
        ledger.reserve("x", usd)


@pytest.mark.parametrize(
    "line", [b"nonsense", b"[]", b'{"event": "settle", "entry": 9, "usd": 0}', b"\xff"]
)
def test_a_damaged_ledger_is_refused_and_left_alone(tmp_path, line):
    path = tmp_path / "ledger.jsonl"
    path.write_bytes(line + b"\n")
    with pytest.raises(RedhandError, match=r"ledger\.jsonl:1 is damaged"), Ledger(path, 1):
        pass
    assert path.read_bytes() == line + b"\n"


def test_a_line_that_a_full_disk_tore_does_no_harm(tmp_path, monkeypatch):
    path, write = tmp_path / "ledger.jsonl", os.pwrite

    def fill_up(descriptor, data, offset):
        write(descriptor, data[:-1], offset)
        raise OSError(28, "No space left on device")

    with Ledger(path, 1) as ledger:
        monkeypatch.setattr(os, "pwrite", fill_up)
        with pytest.raises(OSError, match="No space"):
            ledger.reserve("a long label" * 20, 0.9)
        monkeypatch.undo()
        ledger.settle(ledger.reserve("x", 0.5), 0.25)
    with Ledger(path, 1) as ledger:
        assert (ledger.settled_usd, ledger.unsettled_usd) == (0.25, 0)


def test_a_lost_workers_reservations_count_as_spent_and_free_no_one_elses(tmp_path):
    with Ledger(tmp_path / "ledger.jsonl", 1) as ledger:
        lost, alive = Share(ledger), Share(ledger)
        lost.settle(lost.reserve("a", 0.3), 0.1)
        late, kept = lost.reserve("a", 0.3), alive.reserve("b", 0.3)
        lost.forfeit()
        lost.settle(late, 0.01)
        alive.settle(kept, 0.2)
        assert pickle.loads(pickle.dumps(lost.reserve("a", 0.01))) is Denied.FOR_GOOD
        assert (ledger.settled_usd, ledger.unsettled_usd, ledger.left_usd) == (0.3, 0.3, 0.4)
