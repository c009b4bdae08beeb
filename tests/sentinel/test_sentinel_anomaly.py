"""The detectors, on traffic laid out in time with no waiting."""

import gc
import random
import sys
import time
from copy import copy
from ipaddress import IPv4Address
from itertools import count

import pytest

from redhand.sentinel.addresses import client_of, parse_address
from redhand.sentinel.anomaly.engine import Engine
from redhand.sentinel.guard.traffic import Hit, Injection, Traffic
from redhand.sentinel.records import Attack
from redhand.sentinel.settings import Thresholds

ATTACKER = "203.0.113.9"
TICK_S = 0.2

fresh = count()


def hit(at, address, path="/", agent="browser", claims="", status=200, **more):
    address = parse_address(address)
    return Hit(at, address, client_of(address), claims, "GET", path, agent, status, **more)


def login(at, address, account, guess=None, agent="browser", ok=False):
    guess = next(fresh) if guess is None else guess
    return hit(at, address, "/login", agent, accounts=(account,), guess=guess, login_failed=not ok)


def stream(rate, start, end, make):
    return [make(start + n / rate, n) for n in range(round(rate * (end - start)))]


def people(count, rate, start, end, prefix="10.1", **more):
    dice = random.Random(count)

    def visit(at, _):
        who = dice.randrange(count)
        path = dice.choice(["/", "/search", f"/products/{dice.randrange(30)}"])
        return hit(at, f"{prefix}.{who // 250}.{who % 250}", path, **more)

    return stream(rate, start, end, visit)


def replay(*streams):
    """The engine after the traffic, and the time of each attack's first alarm."""
    hits = sorted((copy(h) for s in streams for h in s), key=lambda h: -h.at)
    engine, alarms = Engine(Traffic(), Thresholds()), {}
    zero, now = time.time() // 1 - hits[0].at // 1, 0
    while hits:
        now += TICK_S
        while hits and hits[-1].at <= now:
            sent = hits.pop()
            sent.at += zero
            engine.traffic.hits.append(sent)
            if sent.accounts:
                engine.traffic.note_login(sent)
            if sent.injection:
                engine.traffic.injections.append(sent)
        for finding in engine.assess(zero + now).values():
            assert 0 <= finding.risk <= 10
            assert (finding.risk >= 7) == finding.alarming
            if finding.alarming:
                alarms.setdefault(finding.attack, now)
    return engine, alarms


def suspects(engine, attack):
    return set(engine.last_alarms[attack][1].suspects)


@pytest.mark.parametrize("rate", [100, 1000])
@pytest.mark.parametrize(
    "request_",
    [
        lambda at, n: hit(at, ATTACKER),
        lambda at, n: hit(at, ATTACKER, f"/products/{n}"),
        lambda at, n: hit(at, ATTACKER, agent=f"agent {n}"),
        lambda at, n: hit(at, ATTACKER, claims=f"10.9.{n // 250}.{n % 250}"),
    ],
    ids=["plain", "new paths", "new agents", "forged header"],
)
def test_a_flood_is_found_within_three_seconds(rate, request_):
    engine, alarms = replay(people(40, 30, 0, 11), stream(rate, 8, 11, request_))
    assert alarms[Attack.FLOOD] < 11
    assert suspects(engine, Attack.FLOOD) == {ATTACKER}
    assert not engine.is_proxy(ATTACKER)
    assert not engine.bystanders(ATTACKER)


def test_a_flood_across_one_ipv6_subnet_is_one_client():
    engine, _ = replay(stream(100, 0, 2, lambda at, n: hit(at, f"2001:db8::{n:x}")))
    assert suspects(engine, Attack.FLOOD) == {"2001:db8::/64"}


@pytest.mark.parametrize(("bots", "rate"), [(5, 100), (20, 200), (100, 1000)])
def test_a_spread_flood_names_the_bots_and_no_customer(bots, rate):
    flood = stream(rate, 8, 14, lambda at, n: hit(at, f"198.51.100.{n % bots}"))
    engine, _ = replay(people(40, 30, 0, 14), flood)
    assert suspects(engine, Attack.FLOOD) == {f"198.51.100.{n}" for n in range(bots)}


@pytest.mark.parametrize(("bots", "rate"), [(1, 50), (1, 75), (5, 100), (20, 200)])
def test_rotating_user_agents_earns_a_stranger_no_office_s_allowance(bots, rate):
    flood = stream(
        rate, 8, 12, lambda at, n: hit(at, f"198.51.100.{n % bots}", agent=f"agent {n // bots}")
    )
    engine, _ = replay(people(40, 30, 0, 12), flood)
    assert suspects(engine, Attack.FLOOD) == {f"198.51.100.{n}" for n in range(bots)}


def polling_office(rate, start, end):
    return stream(rate, start, end, lambda at, n: hit(at, ATTACKER, "/api", f"agent {n % 25}"))


@pytest.mark.parametrize("others", [0, 30])
def test_a_new_office_may_use_one_path_where_the_site_has_no_other(others):
    usual = stream(others, 0, 14, lambda at, n: hit(at, f"192.0.2.{n % 40}", "/api"))
    assert replay(usual, polling_office(60, 8, 14))[1] == {}


def office_morning():
    desks = [(n * 0.05, f"user{n}", f"agent {n % 9}") for n in range(25)]
    typos = [login(at, ATTACKER, user, agent=agent) for at, user, agent in desks]
    return typos + [
        login(at + 3, ATTACKER, user, agent=agent, ok=True) for at, user, agent in desks
    ]


HARMLESS = {
    "an office behind one address": lambda: stream(
        50, 0, 10, lambda at, n: hit(at, ATTACKER, f"/{n % 7}", f"agent {n % 25}")
    ),
    "an office that arrives all at once": lambda: stream(
        60, 8, 12, lambda at, n: hit(at, ATTACKER, f"/{n % 7}", f"agent {n % 25}")
    ),
    "an office that polls one path, ever faster": lambda: (
        polling_office(10, 0, 8) + polling_office(60, 8, 12)
    ),
    "an office that mistypes and then logs in": office_morning,
    "one stale password, retried": lambda: stream(
        10, 0, 20, lambda at, n: login(at, ATTACKER, "ann", guess=1)
    ),
    "a stale password on several devices": lambda: stream(
        5, 0, 20, lambda at, n: login(at, f"192.0.2.{n % 4}", "ann", guess=1)
    ),
    "a gallery of 60 URLs": lambda: stream(
        600, 0, 0.1, lambda at, n: hit(at, ATTACKER, f"/images/{n}")
    ),
    "a gallery of 60 queries": lambda: stream(
        600, 0, 0.1, lambda at, n: hit(at, ATTACKER, "/image")
    ),
    "three galleries running": lambda: stream(
        120, 0, 1.5, lambda at, n: hit(at, ATTACKER, f"/images/{n}")
    ),
    "ten people at a gallery": lambda: stream(
        600, 0, 1, lambda at, n: hit(at, f"192.0.2.{n % 10}", f"/images/{n // 10}")
    ),
    "a crowd that the service copes with": lambda: people(400, 400, 6, 12, "10.2"),
    "one false alarm of the filter": lambda: [hit(1, ATTACKER, injection=Injection("q", "x"))],
    "a busy site's usual typos": lambda: [
        login(n / 20 + late, f"10.3.0.{n}", f"user{n}", ok=bool(late))
        for n in range(200)
        for late in (0, 2)
    ],
}


@pytest.mark.parametrize("name", HARMLESS)
def test_what_is_no_attack(name):
    assert replay(people(40, 30, 0, 12), HARMLESS[name]())[1] == {}


def test_a_crowd_that_overloads_the_service_is_an_alarm_with_no_suspect():
    engine, _ = replay(
        people(40, 30, 0, 10),
        people(300, 150, 6, 10, "10.2"),
        people(300, 150, 6, 10, "10.2", status=503),
    )
    finding = engine.findings[Attack.FLOOD]
    assert (finding.alarming, finding.pattern, finding.suspects) == (True, "crowd", {})


def test_many_addresses_at_one_account_is_an_attack_on_the_account():
    engine, _ = replay(stream(5, 0, 3, lambda at, n: login(at, f"198.51.100.{n}", "admin")))
    finding = engine.findings[Attack.BRUTE_FORCE]
    assert (list(finding.accounts), finding.suspects) == (["admin"], {})


def test_guessing_is_not_excused_by_logging_in_to_one_s_own_account():
    guesses = stream(5, 0, 3, lambda at, n: login(at, ATTACKER, "admin"))
    engine, _ = replay(guesses, stream(5, 0, 3, lambda at, n: login(at, ATTACKER, "own", ok=True)))
    assert suspects(engine, Attack.BRUTE_FORCE) == {ATTACKER}


@pytest.mark.parametrize("sources", [1, 6])
def test_spraying_names_its_sources(sources):
    spray = stream(
        8, 0, 4, lambda at, n: login(at, f"198.51.100.{n % sources}", f"user{n}", guess=1)
    )
    engine, _ = replay(spray, [login(2, "192.0.2.7", "ann")])
    assert suspects(engine, Attack.BRUTE_FORCE) == {f"198.51.100.{n}" for n in range(sources)}


def test_a_sprayer_that_starts_late_is_caught_on_less_evidence():
    spray = stream(12, 0, 2, lambda at, n: login(at, f"198.51.100.{n % 6}", f"user{n}", guess=1))
    late = stream(1, 20, 23, lambda at, n: login(at, ATTACKER, f"late{n}"))
    assert replay(spray, late)[0].offender(ATTACKER)
    assert not replay(late)[0].offender(ATTACKER)


@pytest.mark.parametrize(
    ("agent", "pattern", "count"), [("bot", "many_sources", 100), ("browser 1", "crowd", 0)]
)
def test_slow_bots_differ_from_a_crowd_by_a_user_agent_that_the_site_never_saw(
    agent, pattern, count
):
    regulars = stream(
        30, 0, 10, lambda at, n: hit(at, f"192.0.2.{n % 40}", agent=f"browser {n % 8}")
    )
    surge = stream(
        200, 8, 10, lambda at, n: hit(at, f"198.51.100.{n % 100}", f"/{n}", agent, status=503)
    )
    finding = replay(regulars, surge)[0].findings[Attack.FLOOD]
    assert (finding.alarming, finding.pattern, len(finding.suspects)) == (True, pattern, count)


def test_a_flood_does_not_hide_a_quieter_attack():
    probes = stream(1, 0, 5, lambda at, n: hit(at, "198.51.100.1", injection=Injection("q", "x")))
    engine, alarms = replay(probes, stream(5000, 0, 5, lambda at, n: hit(at, ATTACKER)))
    assert set(alarms) == {Attack.FLOOD, Attack.SQL_INJECTION}
    assert suspects(engine, Attack.SQL_INJECTION) == {"198.51.100.1"}


@pytest.mark.parametrize(
    "agent", [lambda n: "bot", lambda n: f"bot {n}"], ids=["one agent", "many"]
)
def test_the_colleagues_of_an_attacker_are_recognised(agent):
    colleagues = stream(10, 0, 10, lambda at, n: hit(at, ATTACKER, f"/{n % 9}", f"agent {n % 5}"))
    engine, _ = replay(
        colleagues, stream(200, 8, 10, lambda at, n: hit(at, ATTACKER, agent=agent(n)))
    )
    assert engine.bystanders(ATTACKER) == {f"agent {n}" for n in range(5)}


@pytest.mark.parametrize("attack_at", [0, 8])
def test_an_unconfigured_proxy_is_recognised(attack_at):
    end = attack_at + 2
    ordinary = stream(20, 0, end, lambda at, n: hit(at, "10.0.0.1", claims=f"192.0.2.{n % 20}"))
    flood = stream(200, attack_at, end, lambda at, n: hit(at, "10.0.0.1", claims=ATTACKER))
    assert replay(ordinary, flood)[0].is_proxy("10.0.0.1")


def test_forging_headers_on_an_idle_site_does_not_pass_for_a_proxy():
    flood = stream(200, 0, 2, lambda at, n: hit(at, ATTACKER, claims=f"192.0.2.{n % 200}"))
    assert not replay(flood)[0].is_proxy(ATTACKER)


def test_an_early_guess_at_a_proxy_is_withdrawn():
    forged = stream(10, 0, 1, lambda at, n: hit(at, ATTACKER, claims=f"192.0.2.{n}"))
    assert ATTACKER in replay(forged, [hit(6, ATTACKER)])[0].proxies
    assert ATTACKER not in replay(forged, people(40, 40, 6, 20))[0].proxies


def test_a_stall_leaves_no_gap_in_the_history():
    engine = Engine(Traffic(), Thresholds())
    engine.assess(100.5)
    engine.traffic.hits.extend(hit(at, ATTACKER) for at in (100.6, 101.2, 101.4))
    engine.assess(103.5)
    assert [(s.at, s.served) for s in engine.history] == [(99, 0), (100, 1), (101, 2), (102, 0)]


def test_no_table_grows_with_the_number_of_clients():
    """The benchmark sends many more. Here the second 45,000 must add next to nothing."""
    engine, zero = Engine(Traffic(), Thresholds()), time.time()

    def send(numbers):
        for n in numbers:
            sent = login(zero + n / 1000, str(IPv4Address(2**24 + n)), f"user{n}", ok=True)
            engine.traffic.hits.append(sent)
            engine.traffic.note_login(sent)
            if n % 5000 == 0:
                engine.assess(sent.at)
        gc.collect()  # Or the garbage of earlier tests would go during the count.
        return sys.getallocatedblocks()

    start, full = send(()), send(range(45_000))
    assert send(range(45_000, 90_000)) - full < (full - start) / 10
