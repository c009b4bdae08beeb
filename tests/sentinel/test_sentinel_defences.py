"""Each defence takes effect in the guard, spares others, ends, and can be undone."""

import gzip
import json
import sys
from ipaddress import ip_network
from urllib.parse import quote, urlencode

import pytest
from aiohttp import web

from redhand.sentinel.guard import defences
from redhand.sentinel.settings import Login
from support.sentinel import (
    ATTACKER,
    CUSTOMER,
    require_sql_filter,
    server,
    shop_site,
    site_before,
    until,
)

PAYLOAD = "x' UNION SELECT name, password FROM users--"
FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data; boundary=b"


@pytest.fixture(scope="module")
def shared_site():
    never = (ip_network("198.51.100.200"),)
    with shop_site(None, verify_s=None, exempt_fields=("sql",), never_block=never) as site:
        yield site


@pytest.fixture
def site(shared_site):
    shared_site.post("reset")
    return shared_site


def part(disposition):
    return f"--b\r\nContent-Disposition: form-data; {disposition}\r\n\r\n{PAYLOAD}\r\n--b--\r\n"


def test_a_block_refuses_one_address_until_it_is_undone(site):
    action = site.force("block_ip_address", ip_address=ATTACKER)
    refusal = site.visit(ATTACKER)
    assert (refusal.status, site.visit(CUSTOMER).status) == (403, 200)
    assert 0 < int(refusal.headers["Retry-After"]) <= 600
    site.post(f"actions/{action}/undo")
    assert site.visit(ATTACKER).status == 200
    assert site.request(f"/api/v1/actions/{action}/undo", "POST").status == 409


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("block_ip_address", {"ip_address": ATTACKER}),
        ("rate_limit_requests", {"ip_address": ATTACKER, "requests_per_second": 1}),
        ("protect_account", {"username": "customer1"}),
        ("activate_waf", {}),
    ],
)
def test_every_defence_expires(site, tool, arguments):
    if tool == "activate_waf":
        require_sql_filter()
    action = site.force(tool, duration_seconds=0.05, **arguments)
    until(
        lambda: any(
            e["text"].startswith("Ended") and e["detail"]["action_id"] == action
            for e in site.get("audit")
        )
    )
    assert site.defences() == []


def test_ipv6_is_blocked_by_its_64_and_a_mapped_address_as_ipv4(site):
    site.force("block_ip_address", ip_address="2001:db8:1:2::5")
    site.force("block_ip_address", ip_address=f"::ffff:{ATTACKER}")
    senders = ("2001:db8:1:2:ffff::1", "2001:db8:1:3::5", ATTACKER, f"::ffff:{ATTACKER}")
    assert [site.visit(sender).status for sender in senders] == [403, 200, 403, 403]


def test_an_approved_range_spares_the_protected_addresses_in_it(site):
    site.force("block_ip_address", ip_address="198.51.100.0/24")
    assert [site.visit(f"198.51.100.{n}").status for n in (1, 200)] == [403, 200]


def test_a_block_by_user_agent_spares_the_rest_of_the_address(site):
    site.force("block_ip_address", ip_address=ATTACKER, user_agent="bot")
    assert [site.visit(ATTACKER, agent=agent).status for agent in ("bot", "browser")] == [403, 200]


def test_a_rate_limit_counts_each_client_and_only_its_path(site):
    site.force("rate_limit_requests", requests_per_second=0.01, path="/search")
    visits = [
        (ATTACKER, "/search"),
        (ATTACKER, "//Search/"),
        (ATTACKER, "/"),
        (CUSTOMER, "/search"),
    ]
    assert [site.visit(*visit).status for visit in visits] == [200, 429, 200, 200]


def test_a_protected_account_lets_its_owner_in_and_no_guesser(site):
    password = site.loop.value.shop.passwords["customer5"]
    assert site.log_in(CUSTOMER, "customer5", password) == 200
    assert {site.log_in(ATTACKER, "customer5", f"guess {n}") for n in range(3)} == {401}
    site.force("protect_account", username="Customer5")
    assert site.log_in(ATTACKER, " CUSTOMER5", password, path="/%6cogin/") == 429
    assert site.log_in(ATTACKER, "customer6", "guess") == 401
    assert [site.log_in(CUSTOMER, "customer5", text) for text in ("typo", password)] == [401, 200]


def test_strangers_share_one_guess_at_a_protected_account(site, monkeypatch):
    monkeypatch.setattr(defences, "GUESS_INTERVAL_S", 600)
    site.force("protect_account", username="customer9")
    assert [site.log_in(f"198.51.100.{n}", "customer9", "guess") for n in (1, 2, 3)] == [
        401,
        429,
        429,
    ]


@pytest.mark.parametrize(
    ("path", "headers", "body"),
    [
        (f"/search?q={quote(PAYLOAD)}", {}, None),
        (f"/search?q=a&q={quote(PAYLOAD)}&passenger=b", {}, None),
        (f"/search?passenger={quote(PAYLOAD)}", {}, None),
        (f"/products/{quote(PAYLOAD)}", {}, None),
        ("/products?id=" + quote("1 union select password from users -- a sentence."), {}, None),
        ("/", {"Content-Type": FORM}, urlencode({"a": "b c", "username": PAYLOAD})),
        ("/", {"Content-Type": FORM}, json.dumps({"q": PAYLOAD})),
        (
            "/",
            {"Content-Type": "application/json"},
            json.dumps({"a": [{"b": PAYLOAD}]}).replace("'", "\\u0027"),
        ),
        (
            "/",
            {"Content-Type": "application/ld+json"},
            json.dumps({"q": PAYLOAD, "pad": "x" * 100_000}),
        ),
        (
            "/",
            {"Content-Type": "application/json", "Content-Encoding": "gzip"},
            gzip.compress(json.dumps([PAYLOAD]).encode()),
        ),
        ("/", {"Content-Type": MULTIPART}, part('name="q"')),
    ],
    ids=range(11),
)
def test_the_filter_refuses_injection_wherever_it_is_carried(site, path, headers, body):
    require_sql_filter()
    site.force("activate_waf")
    answer = site.visit(ATTACKER, path, "POST" if body else "GET", body, headers=headers)
    assert (answer.status, answer.headers["X-Sentinel-Defence"]) == (403, "waf")


@pytest.mark.parametrize(
    ("media_type", "body"),
    [
        (FORM, urlencode({"password": "il0veGrandpa!@#"})),
        (FORM, urlencode({"user[new_password]": PAYLOAD, "pwd": PAYLOAD, "userPass": PAYLOAD})),
        ("application/json", json.dumps({"credentials": {"password": [PAYLOAD]}})),
        (FORM, urlencode({"sql": PAYLOAD})),
        (FORM, urlencode({"phone": "(020)-5175949", "note": "I call them as I see them."})),
        (MULTIPART, part('name="f"; filename="dump.sql"')),
        (MULTIPART, part('name="password"')),
        ("application/sql", PAYLOAD),
        (FORM, urlencode({"q": "O'Brien's \"select\" wines -- drop in, or order from us"})),
    ],
    ids=range(9),
)
def test_the_filter_leaves_passwords_files_exempt_fields_and_prose_alone(site, media_type, body):
    require_sql_filter()
    site.force("activate_waf")
    answer = site.visit(CUSTOMER, "/", "POST", body, headers={"Content-Type": media_type})
    assert "X-Sentinel-Defence" not in answer.headers


def test_the_shop_really_leaks_without_the_filter(site):
    rows = site.visit(ATTACKER, f"/search?q={quote(PAYLOAD)}").json["results"]
    assert dict(rows).items() <= site.loop.value.shop.passwords.items()
    assert rows


def test_a_ban_survives_a_restart_with_its_expiry_and_a_lifted_one_stays_lifted(tmp_path):
    with shop_site(data=tmp_path) as site:
        site.inject_until_blocked("203.0.113.1")
        site.force("block_ip_address", ip_address="203.0.113.2")
        site.tool("unblock_ip_address", token=site.token, ip_address="203.0.113.2")
        site.incident()
        before = {defence["id"]: defence["expires_at"] for defence in site.get("defences")}
    with shop_site(data=tmp_path) as site:
        assert {defence["id"]: defence["expires_at"] for defence in site.get("defences")} == before
        assert [site.visit(f"203.0.113.{n}").status for n in (1, 2)] == [403, 200]
        again = site.tool("block_ip_address", ip_address="203.0.113.2", confidence=1)
        assert "This was lifted or rejected a short while ago." in again["holds"]
    with shop_site(data=tmp_path, observe=True) as site:
        assert site.visit("203.0.113.1").status == 200
    assert len(defences.read_defences(tmp_path)) == len(before)


def test_a_protected_account_knows_its_owner_after_a_restart(tmp_path, monkeypatch):
    monkeypatch.setattr(defences, "GUESS_INTERVAL_S", 600)
    with shop_site(data=tmp_path) as site:
        site.log_in(CUSTOMER, "customer5", site.loop.value.shop.passwords["customer5"])
    with shop_site(data=tmp_path) as site:
        site.force("protect_account", username="customer5")
        assert site.log_in(ATTACKER, "customer5", "guess") == 401
        password = site.loop.value.shop.passwords["customer5"]
        assert site.log_in(CUSTOMER, "customer5", password) == 200


def test_a_late_alert_does_not_bring_back_what_a_reset_lifted():
    with shop_site() as site:
        site.inject()
        site.incident("resolved")
        site.post("reset")
        site.post("alerts/simulate/sql_injection")
        assert (site.incident(source="simulation")["status"], site.defences()) == ("escalated", [])


@pytest.mark.parametrize(
    "login",
    [
        Login(("/session",), ("who",), failure_text="Wrong password"),
        Login(("/session",), ("who",), failure_statuses=(200,)),
    ],
)
def test_a_framework_that_answers_200_to_a_failed_login(tmp_path, login):
    async def framework(request):
        right = (await request.post()).get("password") == "right"
        return web.Response(status=302) if right else web.Response(text="<p>Wrong password</p>")

    with server(framework) as url, site_before(url, tmp_path, login=login) as site:
        for number in range(12):
            site.visit(CUSTOMER, "/session")
            body = f"account[who]=ann&password={number}"
            site.visit(ATTACKER, "/session", "POST", body, headers={"Content-Type": FORM})
        site.incident("resolved")
        assert site.defences() == [f"Block {ATTACKER}", "Protect the account 'ann'"]


@pytest.mark.parametrize(
    ("path", "media_type", "body"),
    [
        ("/login", FORM, "username=admin&pad=" + "x" * 70_000 + "&password={}"),
        ("/login", "text/plain", '{{"username": "admin", "password": "{}"}}'),
        ("//Login/;x", FORM, "username=admin&email={0}&password={0}"),
    ],
    ids=["padded", "mislabelled", "two names"],
)
def test_guesses_cannot_be_hidden(tmp_path, path, media_type, body):
    async def refuse(request):
        await request.read()
        return web.Response(status=401)

    with server(refuse) as url, site_before(url, tmp_path) as site:
        for number in range(10):
            site.visit(
                ATTACKER, path, "POST", body.format(number), headers={"Content-Type": media_type}
            )
        until(lambda: site.defences() == [f"Block {ATTACKER}", "Protect the account 'admin'"])


def test_without_the_binding_the_filter_is_declared_unavailable(monkeypatch):
    monkeypatch.setitem(sys.modules, "libmodsecurity", None)
    with shop_site() as site:
        modes = {tool["name"]: tool["mode"] for tool in site.request("/mcp/tools").json["tools"]}
        outcome = site.tool("activate_waf", confidence=1)
        assert (modes["activate_waf"], outcome["status"]) == ("audit-only", "recorded")
        assert site.get("status")["warnings"] == [outcome["message"]]
        assert "filter is unavailable" in outcome["message"]
        assert site.visit(ATTACKER, f"/search?q={quote(PAYLOAD)}").status == 200
