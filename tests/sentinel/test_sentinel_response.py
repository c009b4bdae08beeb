"""From traffic to a verified outcome."""

from dataclasses import dataclass
from ipaddress import ip_network

import pytest
from aiohttp import web

from redhand.errors import RedhandError
from redhand.sentinel.demo.plan import BROWSERS, Actor, Behaviour, Plan, addresses
from redhand.sentinel.demo.shop import Shop
from redhand.sentinel.response import handler, notifier
from redhand.sentinel.settings import Thresholds
from support.sentinel import ATTACKER, CUSTOMER, require_sql_filter, server, shop_site, until

LONG_S = 120
CUSTOMERS = Actor(
    "customers", Behaviour.BROWSE, addresses("192.0.2", 40), 40, LONG_S, agents=BROWSERS
)
ROOMY = {"capacity": 10_000, "verify_s": 0.5}


def hostile(behaviour, sources=(ATTACKER,), rate=30, **more):
    return Actor(
        "attack", behaviour, sources, rate, LONG_S, hostile=True, **{"agents": ("bot",)} | more
    )


@dataclass
class Scripted:
    calls: list
    name = "scripted"

    async def reason(self, alert, tools):
        for name, arguments in self.calls:
            await tools.call(name, {"confidence": 1} | arguments)
        return "Done."


@pytest.fixture
def webhook():
    calls = []

    async def receive(request):
        calls.append(await request.json())
        return web.Response(status=200 if len(calls) > 1 else 500)

    with server(receive) as url:
        yield url, calls


@pytest.mark.parametrize(
    ("attack", "defences"),
    [
        (hostile(Behaviour.FETCH, rate=150), [f"Block {ATTACKER}"]),
        (hostile(Behaviour.FETCH, rate=150, forged_for=(CUSTOMER,)), [f"Block {ATTACKER}"]),
        (hostile(Behaviour.INJECT), [f"Block {ATTACKER}", "Filter SQL injection"]),
        (
            hostile(Behaviour.GUESS, accounts=("admin",)),
            [f"Block {ATTACKER}", "Protect the account 'admin'"],
        ),
        (
            hostile(Behaviour.GUESS, addresses("198.51.100", 200), accounts=("admin",)),
            ["Protect the account 'admin'"],
        ),
    ],
    ids=[
        "flood",
        "flood that frames a customer",
        "injection",
        "brute force",
        "many at one account",
    ],
)
def test_the_playbook_stops_an_attack_and_refuses_no_customer(attack, defences):
    if attack.behaviour is Behaviour.INJECT:
        require_sql_filter()
    with shop_site(**ROOMY) as site, site.playing(CUSTOMERS, attack) as log:
        story = site.incident("resolved")
        until(lambda: site.defences() == defences)
        until(lambda: any(sent.refused for sent in log))
        assert all(sent.served for sent in log if not sent.hostile)
    assert story["alert"]["payload"]["State"] == "OPEN"
    assert {"alert", "tool_call", "reasoning", "verification"} <= {
        e["kind"] for e in story["timeline"]
    }
    assert story["at"] < story["mitigated_at"]


def test_an_attacker_in_an_office_is_blocked_alone():
    with shop_site(**ROOMY) as site:
        for agent in BROWSERS[:3] * 2:
            site.visit(ATTACKER, agent=agent)
        for number in range(11):
            site.log_in(ATTACKER, "admin", f"guess {number}", agent="bot")
        site.incident("resolved")
        assert [site.visit(ATTACKER, agent=a).status for a in ("bot", BROWSERS[0])] == [403, 200]


def test_a_crowd_gets_capacity_and_no_block():
    crowd = Actor("crowd", Behaviour.BROWSE, addresses("198.51.100", 250), 100, LONG_S)
    with (
        shop_site(capacity=20, verify_s=0.5, thresholds=Thresholds(20)) as site,
        site.playing(crowd),
    ):
        story = site.incident()
        assert story["alert"]["title"] == "Traffic surge"
        assert (site.defences(), site.loop.value.shop.replicas > 1) == ([], True)


def test_an_unconfigured_proxy_is_warned_of_and_its_block_waits_and_is_undone():
    # Trusting no proxy makes the generator, on 127.0.0.1, just such a peer.
    with (
        shop_site(trusted_proxies=(), **ROOMY, thresholds=Thresholds(1000)) as site,
        site.playing(CUSTOMERS) as log,
    ):
        assert "may be your own proxy" in until(lambda: site.get("status")["warnings"])[0]
        block = site.tool("block_ip_address", ip_address="127.0.0.1", confidence=1)
        assert "pass --trusted-proxy 127.0.0.1" in " ".join(block["holds"])
        assert not any(sent.refused for sent in log)
        site.post(f"approvals/{block['action_id']}/approve")
        until(lambda: site.get("approvals") and not site.defences())


def test_an_action_that_refuses_ordinary_users_is_undone_and_escalated():
    with shop_site(**ROOMY) as site, site.playing(CUSTOMERS) as log:
        until(lambda: len(log) > 40)
        action = site.force("block_ip_address", ip_address="192.0.2.0/24")
        [escalation] = until(lambda: site.get("approvals"))
        assert "Ordinary users were refused" in escalation["holds"][0]
        assert {a["id"]: a for a in site.get("actions")}[action]["status"] == "reverted"
        assert site.visit(CUSTOMER).status == 200


def test_an_action_that_does_not_stop_the_attack_is_undone_and_people_are_called(
    webhook, monkeypatch
):
    require_sql_filter()
    monkeypatch.setattr(notifier, "_RETRY_DELAYS_S", (0, 0))
    url, calls = webhook
    with (
        shop_site(Scripted([("activate_waf", {})]), escalation_url=url) as site,
        site.playing(hostile(Behaviour.GUESS)),
    ):
        story = site.incident("escalated")
        assert [action["status"] for action in story["actions"]] == ["reverted", "pending"]
        until(lambda: len(calls) == 2)
    assert calls[1]["incident"]["id"] == story["id"]
    assert "The attack continues" in calls[1]["text"]


def test_an_automatic_block_is_posted_to_the_webhook(webhook, monkeypatch):
    monkeypatch.setattr(notifier, "_RETRY_DELAYS_S", (0, 0))
    url, calls = webhook
    with shop_site(escalation_url=url) as site:
        site.inject_until_blocked()
        [call, *_] = until(lambda: calls)
    assert (call["event"], call["action"]["defence"]["target"]) == ("blocked", ATTACKER)
    assert f"Block {ATTACKER}" in call["text"]


def test_no_tool_call_waits_for_a_person():
    with shop_site(Scripted([])) as site:
        site.inject()
        [review] = site.incident("escalated")["actions"]
        assert review["holds"] == ["No action was taken. Done."]
        assert site.post(f"approvals/{review['id']}/approve")["status"] == "acknowledged"
        site.incident("closed")


def test_a_reasoner_that_crashes_ends_in_an_escalation():
    with shop_site(Scripted([("activate_waf", None)])) as site:
        site.inject()
        assert any(
            "The response failed" in e["text"] for e in site.incident("escalated")["timeline"]
        )


def test_an_approved_action_is_verified():
    with shop_site(never_block=(ip_network(ATTACKER),)) as site:
        for number in range(11):
            site.log_in(ATTACKER, f"customer{number}", "Winter1")
        [block] = site.incident("awaiting_approval")["actions"]
        site.post(f"approvals/{block['id']}/approve")
        assert "attack has stopped" in site.incident("resolved")["verdict"]


def test_a_second_attacker_is_a_second_response_and_a_late_alert_none():
    with shop_site() as site:
        for address in (ATTACKER, "203.0.113.10"):
            for number in range(11):
                site.log_in(address, f"customer{number}", address)
            until(lambda address=address: f"Block {address}" in site.defences())
        site.post("alerts", {"PID": "1", "State": "OPEN", "ProblemTitle": "Failure rate increase"})
        story = site.incident(source="dynatrace")
        assert (story["status"], story["actions"]) == ("resolved", [])


def test_attackers_who_come_during_verification_are_stopped_at_once_however_many(monkeypatch):
    monkeypatch.setattr(handler, "_ALONE_S", 0)
    with shop_site(verify_s=3600) as site:
        for address in addresses("203.0.113", 5):
            for number in range(11):
                site.log_in(address, f"{address} {number}", address)
            until(lambda address=address: f"Block {address}" in site.defences())
        [call] = site.get("approvals")
        assert "New attackers keep coming" in call["message"]
        assert len(site.get("incidents")) == 1


def test_a_flood_under_a_colleague_s_user_agent_is_limited_by_path_until_it_moves():
    def flood(path):
        return hostile(Behaviour.FETCH, rate=100, agents=BROWSERS[:1], paths=(path,))

    with shop_site(thresholds=Thresholds(10), **ROOMY) as site:
        for agent in BROWSERS[:3] * 2:
            site.visit(ATTACKER, agent=agent)
        with site.playing(flood("/images/a.svg")):
            [limit] = site.incident("resolved")["actions"]
            assert (limit["tool"], limit["defence"]["path"]) == (
                "rate_limit_requests",
                "/images/a.svg",
            )
            assert site.visit(ATTACKER, agent=BROWSERS[0]).status == 200
        with site.playing(flood("/products/1")):
            until(lambda: any(text.startswith("Block") for text in site.defences()))
        assert [site.visit(ATTACKER, agent=agent).status for agent in BROWSERS[:2]] == [403, 200]


def test_an_incident_that_a_stop_cut_short_is_taken_up_again(tmp_path):
    with shop_site(None, data=tmp_path) as site:
        site.post("alerts/simulate/flood")
    with shop_site(data=tmp_path) as site:
        assert site.incident()["status"] == "escalated"


def test_a_plan_is_seeded_and_bounded():
    passwords = Shop("token").passwords

    def requests(seed):
        return list(Plan((CUSTOMERS,), seed).requests(passwords))

    assert requests(1) == requests(1) != requests(2)
    with pytest.raises(RedhandError, match="limited to"):
        Plan((hostile(Behaviour.FETCH, rate=10_000),))
    with pytest.raises(RedhandError, match="must begin with /"):
        hostile(Behaviour.FETCH, paths=("@elsewhere/",))
