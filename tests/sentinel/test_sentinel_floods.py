"""Floods, heavy clients, proxies and verification, on simulated traffic."""

import asyncio
import gc
import random
import sys
from ipaddress import IPv4Address

import pytest

from redhand.sentinel import clock
from redhand.sentinel.response import handler
from support.simulation import BROWSER, simulate

ONE = "203.0.113.9"
BOTS = [f"198.51.100.{n}" for n in range(100)]
FOREIGN = {"sec-fetch-site": "cross-site", "sec-fetch-dest": "image"}


def nobody_else_refused(sim, *attackers):
    others = (got for address, got in sim.got.items() if address not in attackers)
    return not any(got[403] or got[429] for got in others)


def reports(target, body):
    return (0.4 if "report" in target else 0.005), 200, {}, b"ok"


def metered(rate):
    """A service that answers 503 beyond `rate` requests a second."""
    bucket = [rate / 2, 0]

    def service(target, body):
        room = min(rate / 2, bucket[0] + (clock.now() - bucket[1]) * rate)
        bucket[:] = room - (room >= 1), clock.now()
        return 0.005, 200 if room >= 1 else 503, {}, b""

    return service


@pytest.mark.parametrize(
    ("rate", "request_"),
    [
        (100, lambda n: (ONE,)),
        (1000, lambda n: (ONE,)),
        (100, lambda n: (ONE, f"/products/{n % 10}")),
        (100, lambda n: (ONE, "/api", [{"same": 1}])),
        (100, lambda n: (ONE, "/", None, {"user-agent": f"agent {n}"})),
        (100, lambda n: (ONE, "/", None, {"x-forwarded-for": f"10.9.{n // 250}.{n % 250}"})),
        (100, lambda n: (ONE, "/", None, {"x-forwarded-for": "192.0.2.1"})),
        (100, lambda n: (ONE, "/", None, {"x-forwarded-for": f"192.0.2.{n % 5}"})),
    ],
    ids=["plain", "fast", "ten paths", "one body", "new agents", "forged", "framing", "five"],
)
def test_a_repeated_request_is_slowed_and_then_blocked(rate, request_):
    sim = simulate(lambda s: [s.people(0, 14), s.stream(rate, 6, 11, request_)])
    assert sim.first[ONE, 429] < sim.first[ONE, 403] < 10.5
    assert (sim.left, sim.statuses()) == ([f"Block {ONE}"], ["resolved"])
    assert nobody_else_refused(sim, ONE)


def test_a_flood_in_a_log_is_blocked_at_once():
    sim = simulate(lambda s: [s.stream(100, 0, 3, lambda n: (ONE,))], inline=False)
    assert sim.first[ONE, 403] < 1.3


def test_a_flood_across_one_ipv6_subnet_is_one_client():
    sim = simulate(lambda s: [s.stream(100, 0, 4, lambda n: (f"2001:db8::{n:x}",))])
    assert sim.left == ["Block 2001:db8::/64"]


@pytest.mark.parametrize(("bots", "rate"), [(5, 100), (20, 200)])
def test_a_flood_from_many_blocks_the_bots_and_no_customer(bots, rate):
    sim = simulate(lambda s: [s.people(0, 20), s.stream(rate, 6, 16, lambda n: (BOTS[n % bots],))])
    assert sim.left == sorted(f"Block {bot}" for bot in BOTS[:bots])
    assert set(sim.statuses()) == {"resolved"}


def test_slow_bots_that_overload_the_service_differ_from_a_crowd_by_a_new_user_agent():
    def surge(agent):
        def visit(n):
            return BOTS[n % 60], f"/page/{n}", None, {"user-agent": agent}

        return simulate(lambda s: [s.people(0, 20), s.stream(120, 6, 16, visit)], metered(80))

    assert len(surge("okhttp/3").left) == 60
    crowd = surge(f"{BROWSER} 1")
    assert nobody_else_refused(crowd)
    assert {i.alert.title for i in crowd.incidents._known.values()} == {"Traffic surge"}


HARMLESS = {
    "a webhook sender": lambda s: s.stream(200, 4, 10, lambda n: (ONE, "/hook", [{"id": n}])),
    "a gallery, reloaded": lambda s: s.stream(200, 4, 6, lambda n: (ONE, f"/thumb?f={n % 100}")),
    "a sync client": lambda s: s.stream(150, 4, 10, lambda n: (ONE, f"/files/{n}.pdf")),
    "a video in ranges": lambda s: s.stream(
        100, 4, 7, lambda n: (ONE, "/film.mp4", None, {"range": f"bytes={n}000-"})
    ),
    "a health check": lambda s: s.stream(20, 0, 12, lambda n: (ONE, "/health")),
    "a dashboard of 60 panels": lambda s: s.stream(60, 4, 12, lambda n: (ONE, f"/q?p={n % 60}")),
    "an office that polls": lambda s: s.stream(
        75, 4, 12, lambda n: (ONE, "/api", None, {"user-agent": f"agent {n % 25}"})
    ),
    "an office with sessions": lambda s: s.stream(
        150, 4, 10, lambda n: (ONE, "/api", None, {"cookie": f"session={n % 100}"})
    ),
    "forty pollers": lambda s: s.stream(160, 4, 10, lambda n: (BOTS[n % 40], "/state")),
    "a crowd on GraphQL": lambda s: s.stream(
        180, 4, 8, lambda n: (BOTS[n // 12], "/graphql", [{"query": f"{{ w{n % 12} }}"}])
    ),
    "slow work on a roomy service": lambda s: s.lanes(20, 4, 12, lambda n: (ONE, f"/report/{n}")),
}


@pytest.mark.parametrize("name", HARMLESS)
def test_what_a_healthy_service_bears_is_no_incident(name):
    sim = simulate(lambda s: [s.people(0, 12), HARMLESS[name](s)], reports, aftermath_s=1)
    assert sim.statuses() == []


@pytest.mark.parametrize("name", ["a webhook sender", "a crowd on GraphQL", "a sync client"])
def test_bodies_that_a_log_does_not_show_are_no_repeats(name):
    assert simulate(lambda s: [HARMLESS[name](s)], inline=False, aftermath_s=1).statuses() == []


@pytest.mark.parametrize("trouble", [(4, 200), (0, 502)], ids=["stalls", "is down"])
def test_a_steady_client_is_not_blamed_when_the_service(trouble):
    def traffic(s):
        s.service = lambda *_: (*(trouble if 10 < s.now() < 18 else (0.005, 200)), {}, b"")
        return [s.people(0, 22), s.stream(50, 0, 22, lambda n: (ONE, "/hook", [{"id": n}]))]

    assert nobody_else_refused(simulate(traffic))


def test_a_service_that_is_always_slow_or_has_a_bug_is_not_strained():
    def work(s):
        return s.lanes(10, 0, 12, lambda n: (ONE, f"/api/export?n={n}"))

    def buggy(target, body):
        return 0.2, 500 if target.endswith(("1", "5")) else 200, {}, b""

    slow = simulate(lambda s: [s.people(0, 12), work(s)], lambda *_: (1.2, 200, {}, b""))
    assert slow.statuses() == simulate(lambda s: [work(s)], buggy).statuses() == []


def test_heavy_clients_are_found_together_on_the_path_that_everyone_uses():
    def traffic(s):
        users = s.stream(2, 0, 25, lambda n: (f"192.0.2.{n % 5}", f"/report?user={n}"))
        return [users, s.stream(30, 8, 20, lambda n: (BOTS[n % 3], f"/report?n={n}"))]

    sim = simulate(traffic, reports, workers=2)
    assert max(sim.first[bot, 429] for bot in BOTS[:3]) < 15
    assert nobody_else_refused(sim, *BOTS[:3])


@pytest.mark.parametrize("seed", range(5))
def test_answers_that_take_any_time_are_no_queue(seed):
    dice = random.Random(seed)

    def chats(s):
        return [s.lanes(40, 0, 20, lambda n: (ONE, "/chat", [{"n": n}]))]

    assert simulate(chats, lambda *_: (dice.uniform(0.2, 5), 200, {}, b"")).statuses() == []


def test_long_polls_are_no_strain():
    def polls(target, body):
        return 8, 200, {}, b""

    def traffic(s):
        others = s.lanes(5, 1, 20, lambda n: (BOTS[n % 5], f"/poll?n={n}"))
        return [s.lanes(30, 0, 20, lambda n: (ONE, f"/poll?n={n}")), others]

    assert simulate(traffic, polls).statuses() == []


@pytest.mark.parametrize(
    "attack",
    [
        lambda s: s.stream(25, 5, 20, lambda n: (ONE, "/report")),
        lambda s: s.stream(8, 5, 25, lambda n: (ONE, f"/report?n={n}")),
        lambda s: s.lanes(6, 5, 20, lambda n: (ONE, f"/report?n={n}")),
        lambda s: s.lanes(8, 5, 20, lambda n: (ONE, f"/page/{n}?report")),
    ],
    ids=["25 a second", "8 a second", "six connections", "on a path that is usually quick"],
)
def test_one_client_that_ties_up_the_workers_is_slowed_and_then_blocked(attack):
    sim = simulate(lambda s: [s.people(0, 30, rate=2), attack(s)], reports, workers=2)
    assert sim.first[ONE, 429] < min(11, sim.first[ONE, 403])
    assert nobody_else_refused(sim, ONE)


def test_a_busy_newcomer_is_not_blamed_for_the_slow_requests_of_another():
    def traffic(s):
        sync = s.stream(30, 5, 20, lambda n: (BOTS[0], f"/page/{n}"))
        return [s.people(0, 30), sync, s.stream(10, 5, 20, lambda n: (ONE, f"/report?n={n}"))]

    sim = simulate(traffic, reports, workers=2)
    assert sim.got[ONE][429]
    assert nobody_else_refused(sim, ONE)


def test_a_queue_is_an_incident_even_with_nobody_else_there():
    sim = simulate(lambda s: [s.stream(25, 0, 6, lambda n: (ONE, f"/report?{n}"))], reports, 2)
    assert sim.got[ONE][429]


def test_different_requests_that_overload_the_service_are_stopped():
    def traffic(s):
        return [s.people(0, 20), s.stream(200, 6, 16, lambda n: (ONE, f"/?n={n}"))]

    sim = simulate(traffic, metered(80))
    assert sim.first[ONE, 429] < 10
    assert sim.left == [f"Block {ONE}"]


@pytest.mark.parametrize(
    ("lanes", "target"), [(6, "/report?n={}"), (24, "/report?n={}"), (2, "/"), (32, "/")]
)
def test_a_client_that_waits_as_it_is_told_is_never_blocked(lanes, target):
    def traffic(s):
        work = s.lanes(lanes, 5, 40, lambda n: (ONE, target.format(n)), polite=True)
        return [s.people(0, 40, rate=2), work]

    sim = simulate(traffic, reports, workers=2)
    assert sim.got[ONE][429]
    assert not sim.got[ONE][403]


def test_a_stranger_s_page_cannot_get_its_visitor_blocked():
    def traffic(s):
        own = s.stream(1, 0, 12, lambda n: (ONE, f"/page/{n}"))
        return [own, s.stream(200, 2, 12, lambda n: (ONE, "/logo.png", None, FOREIGN))]

    sim = simulate(traffic)
    assert sim.left == [f"Limit cross-site requests from {ONE} to 2 requests a second"]
    assert sum(hit.status == 200 for hit in sim.traffic.hits if not hit.cross_site) == 12


@pytest.mark.parametrize("desks", [1, 4])
def test_a_flood_from_an_office_spares_the_colleagues(desks):
    def traffic(s):
        staff = s.stream(
            8, 0, 12, lambda n: (ONE, f"/{n}", None, {"user-agent": f"desk {n % desks}"})
        )
        return [staff, s.stream(100, 6, 12, lambda n: (ONE, "/", None, {"user-agent": "bot"}))]

    sim = simulate(traffic)
    assert sim.left == [f"Block {ONE} with the user agent 'bot'"]
    assert not any(hit.refused_by for hit in sim.traffic.hits if hit.agent != "bot")


@pytest.mark.parametrize("header", ["x-forwarded-for", "x-real-ip"])
@pytest.mark.parametrize(("users", "rate", "attack_at"), [(1, 0.1, 40), (3, 5, 0), (40, 20, 8)])
def test_an_undeclared_proxy_is_warned_of_and_only_the_outsider_is_limited(
    header, users, rate, attack_at
):
    def traffic(s):
        end = attack_at + 10
        own = s.stream(rate, 0, end, lambda n: (ONE, f"/{n}", None, {header: BOTS[n % users]}))
        return [
            own,
            s.stream(150, attack_at, end, lambda n: (ONE, "/", None, {header: "10.6.6.6"})),
        ]

    sim = simulate(traffic)
    assert sim.left == [f"Limit 10.6.6.6 behind {ONE} to 2 requests a second"]
    assert f"--trusted-proxy {ONE}" in sim.warnings()[0]


def via(peer, client, path="/", agent=BROWSER):
    return peer, path, None, {"x-forwarded-for": client, "user-agent": agent}


@pytest.mark.parametrize("peer", ["10.0.0.2", ONE])
@pytest.mark.parametrize("inline", [True, False])
def test_a_proxy_that_has_carried_only_an_attack_serves_the_users_who_come_later(peer, inline):
    def traffic(s):
        health_check = s.stream(1, 0, 20, lambda n: (peer,))
        users = s.stream(2, 15, 20, lambda n: via(peer, f"192.0.2.{n % 3}"))
        return [health_check, s.stream(150, 0, 20, lambda n: via(peer, BOTS[0])), users]

    sim = simulate(traffic, inline=inline)
    assert sim.left == [f"Limit {BOTS[0]} behind {peer} to 2 requests a second"] * inline
    assert not any(hit.refused_by for hit in sim.traffic.hits if hit.claims != BOTS[0])
    assert f"--trusted-proxy {peer}" in sim.warnings()[0]


@pytest.mark.parametrize("claims", [5, 2000])
@pytest.mark.parametrize("paths", [["/"], ["/api"], [f"/p{n}" for n in range(10)]])
def test_a_flood_that_varies_the_forwarded_address_is_limited_on_its_paths_alone(claims, paths):
    def flood(n):
        return via(ONE, str(IPv4Address(2**24 + n % claims)), paths[n % len(paths)])

    def traffic(s):
        user = s.stream(1, 12, 13, lambda n: via(ONE, "192.0.2.1", "/api/basket"))
        return [s.stream(150, 0, 14, flood), user]

    sim = simulate(traffic)
    limit = f"Limit {ONE} with the user agent {BROWSER!r} on exactly {{}} to 2 requests a second"
    assert sim.left == [limit.format(path) for path in paths]
    assert sim.got[ONE][429] > 1500
    assert [hit.status for hit in sim.traffic.hits if hit.claims == "192.0.2.1"] == [200]


def test_a_limit_on_a_proxy_s_path_is_undone_when_users_come_minutes_later():
    def traffic(s):
        pages = s.stream(1, 200, 204, lambda n: via(ONE, f"192.0.2.{n}", "/about"))
        home = s.stream(8, 204, 208, lambda n: via(ONE, f"192.0.2.{n % 4}"))
        return [s.stream(150, 0, 3, lambda n: via(ONE, BOTS[n % 100])), pages, home]

    sim = simulate(traffic)
    assert (sim.left, sim.statuses()) == ([], ["escalated"])


@pytest.mark.parametrize("inline", [True, False])
@pytest.mark.parametrize("visitors", [0, 1])
def test_a_private_address_that_sends_everything_may_be_a_load_balancer(visitors, inline):
    def traffic(s):
        return [s.people(0, 3, rate=visitors), s.stream(100, 0, 5, lambda n: ("10.0.0.2",))]

    limit = f"Limit 10.0.0.2 with the user agent {BROWSER!r} on exactly / to 2 requests a second"
    left = ["Block 10.0.0.2"] if visitors else [limit] * inline
    assert simulate(traffic, inline=inline).left == left


def test_a_proxy_draws_a_warning_with_no_attack():
    sim = simulate(lambda s: [s.stream(1, 0, 8, lambda n: via(ONE, BOTS[n]))])
    assert list(sim.engine.proxies) == [ONE]


def test_blocking_everyone_who_came_is_not_resolved():
    sim = simulate(lambda s: [s.stream(200, 0, 12, lambda n: (BOTS[n % 10],))])
    assert (len(sim.left), sim.statuses()) == (10, ["escalated"])


def test_blocks_on_most_regular_clients_are_undone():
    def traffic(s):
        return [s.people(0, 10), s.stream(200, 10, 25, lambda n: (f"192.0.2.{n % 10}",))]

    sim = simulate(traffic)
    assert not any(text.startswith("Block") for text in sim.left)
    assert "resolved" not in sim.statuses()


def test_a_lifted_ban_stays_lifted_after_its_term_while_the_client_goes_on():
    async def lift(s):
        await asyncio.sleep(8)
        [block] = s.defences.active()
        await s.actions.revert(block.id)

    def traffic(s):
        bursts = (s.stream(100, start, start + 5, lambda n: (ONE,)) for start in (0, 10, 700))
        return [lift(s), *bursts]

    sim = simulate(traffic)
    assert not any(
        hit.refused_by for hit in sim.traffic.hits if hit.at > sim.traffic.settled_at + 6
    )
    assert sim.left == []


def test_automatic_blocks_reach_the_webhook_together(monkeypatch):
    calls = []

    async def notify(url, trail, actions, incident, dashboard):
        calls.append([action.description for action in actions])

    monkeypatch.setattr(handler, "notify", notify)
    simulate(
        lambda s: [s.people(0, 9), s.stream(200, 5, 9, lambda n: (BOTS[n % 5],))],
        inline=False,
        escalation_url="http://hook.test",
    )
    assert [sorted(call) for call in calls] == [[f"Block {bot}" for bot in BOTS[:5]]]


def test_no_table_grows_with_the_number_of_clients():
    """The benchmark sends many more. Here the second 45,000 must add next to nothing."""
    sim = simulate(lambda s: [], aftermath_s=0)

    def send(numbers):
        for n in numbers:
            headers = {b"remote-user": b"%d" % n, b"x-forwarded-for": b"10.0.0.1"}
            at, address = 1e9 + n / 2000, IPv4Address(2**24 + n)
            sim.screen.logged(at, address, "GET", b"/%d" % n, headers, 200)
            if n % 2000 == 0:
                sim.engine.assess(at)
        gc.collect()  # Or the garbage of earlier tests would go during the count.
        return sys.getallocatedblocks()

    start, full = send(()), send(range(45_000))
    assert send(range(45_000, 90_000)) - full < (full - start) / 10
