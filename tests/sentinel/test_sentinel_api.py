"""The token, the intake and the tool list."""

import base64
import codecs
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from redhand.sentinel.intake import Unreadable, read_alerts
from support.sentinel import fetch, require_sql_filter, shop_site

CLASSIC = {
    "PID": "-4711_1790000000000V2",
    "ProblemID": "P-2307288",
    "State": "OPEN",
    "ProblemTitle": "Unexpected high load",
    "ProblemSeverity": "RESOURCE_CONTENTION",
    "Tags": "env:prod, team:café",
    "ImpactedEntities": [{"type": "SERVICE", "name": "shop", "entity": "SERVICE-1"}],
    "ProblemDetailsJSONv2": {"status": "OPEN", "endTime": -1, "rootCauseEntity": None},
}
WORKFLOW = {
    "event.kind": "DAVIS_PROBLEM",
    "event.id": "-123_1790000000000V2",
    "event.name": "Failure rate increase",
    "event.status": "ACTIVE",
    "event.severity": None,
    "event.start": 1790000000000000000,
    "affected_entity_ids": ["SERVICE-1"],
}
FIRING = {
    "status": "firing",
    "labels": {"alertname": "Risk", "attack": "sql_injection", "job": "shop"},
    "startsAt": "2026-12-25T16:50:13.08Z",
    "fingerprint": "bf3f5fe71e460080",
}
TOOLS = {
    "block_ip_address", "activate_waf", "rate_limit_requests", "scale_service",
    "collect_forensic_logs",
    "analyze_attack_pattern", "unblock_ip_address", "protect_account", "get_service_health",
    "revert_action", "escalate_to_humans",
}  # fmt: skip


@pytest.fixture(scope="module")
def site():
    with shop_site() as site:
        yield site


def test_everything_but_health_and_the_pages_needs_the_token(site):
    routes = [
        (method.upper(), path.replace("{", "").replace("}", ""))
        for path, methods in fetch(site.url, "/openapi.json").json["paths"].items()
        for method in methods
    ]
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": b"Basic \xff"}):
        opened = {
            p
            for m, p in [*routes, ("POST", "/mcp")]
            if fetch(site.url, p, m, None, headers).status != 401
        }
        assert opened == {"/health"}
    agent = site.stack.settings.agent_token
    assert {p for m, p in routes if site.request(p, m, token=agent).status != 403} == {
        "/health",
        "/mcp/tools",
    }
    assert [fetch(site.url, page).status for page in ("/docs", "/dashboard")] == [200, 200]


def test_basic_authentication_takes_the_token_as_its_password(site):
    credentials = base64.b64encode(f"dynatrace:{site.token}".encode()).decode()
    assert (
        fetch(site.url, "/metrics", headers={"Authorization": f"Basic {credentials}"}).status == 200
    )


def test_the_eleven_tools_are_listed_with_their_modes(site):
    require_sql_filter()
    modes = {tool["name"]: tool["mode"] for tool in site.request("/mcp/tools").json["tools"]}
    assert modes == dict.fromkeys(TOOLS, "real") | {"escalate_to_humans": "audit-only"}


@pytest.mark.parametrize(
    ("opened", "closed", "expected"),
    [
        (CLASSIC, CLASSIC | {"State": "RESOLVED"}, ("dynatrace", "flood", "shop")),
        (WORKFLOW, WORKFLOW | {"event.status": "CLOSED"}, ("dynatrace", None, "SERVICE-1")),
        (
            {"alerts": [FIRING]},
            {"alerts": [FIRING | {"status": "resolved"}]},
            ("alertmanager", "sql_injection", "shop"),
        ),
    ],
    ids=["classic", "workflows", "alertmanager"],
)
def test_an_alert_is_stored_once_and_cleared_once(site, opened, closed, expected):
    receipts = [
        site.post("alerts", body)["incidents"][0] for body in (opened, opened, closed, closed)
    ]
    assert [receipt["duplicate"] for receipt in receipts] == [False, True, False, True]
    [incident_id] = {receipt["incident_id"] for receipt in receipts}
    alert = site.get(f"incidents/{incident_id}")["alert"]
    assert (alert["source"], alert["attack"], alert["service"], alert["open"]) == (*expected, False)
    assert alert["payload"] == opened.get("alerts", [opened])[0]


def test_duplicates_are_known_after_a_restart(tmp_path):
    for duplicate in (False, True):
        with shop_site(data=tmp_path) as site:
            assert site.post("alerts", CLASSIC)["incidents"][0]["duplicate"] is duplicate


def test_a_problem_that_only_resolves_is_kept_and_not_acted_on(site):
    site.post("alerts", CLASSIC | {"PID": "short", "State": "RESOLVED"})
    story = site.incident(key="short")
    assert (story["status"], story["actions"]) == ("closed", [])


def test_the_test_button_does_nothing(site):
    title = "Dynatrace problem notification test run"
    assert site.post("alerts", CLASSIC | {"PID": "99999", "ProblemTitle": title}) == {
        "incidents": []
    }


def test_a_body_as_windows_saves_it(site):
    text = json.dumps(CLASSIC | {"PID": "bom"}, indent=1, ensure_ascii=False).replace("\n", "\r\n")
    site.post("alerts/dynatrace", codecs.BOM_UTF8 + text.encode())
    assert site.incident(key="bom")["alert"]["payload"]["Tags"] == CLASSIC["Tags"]


@pytest.mark.parametrize(
    ("name", "attack"),
    [("ddos", "flood"), ("sql-injection", "sql_injection"), ("brute_force", "brute_force")],
)
def test_a_simulated_alert_with_no_evidence_goes_to_a_person(site, name, attack):
    site.post(f"alerts/simulate/{name}")
    story = site.incident(source="simulation", attack=attack)
    assert (story["status"], site.defences()) == ("escalated", [])


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("alerts", b"", 400, "not JSON"),
        ("alerts", b'{"PID": "\xff"}', 400, "not JSON"),
        ("alerts", b"[" * 100_000, 400, "not JSON"),
        ("alerts", b" " * (2**20 + 1), 413, "1,048,576 bytes"),
        ("alerts", [], 422, "JSON object"),
        ("alerts", {"hello": 1}, 422, "Expected PID"),
        ("alerts", {"PID": "{PID}", "State": "OPEN"}, 422, "problem's id"),
        ("alerts", {"PID": "1", "State": ["OPEN"]}, 422, "State must be"),
        ("alerts", {"alerts": [FIRING] * 201}, 422, "At most 200"),
        ("alerts/simulate/weather", None, 404, "flood, sql_injection, brute_force"),
        ("demo/attacks/flood", None, 404, "demo --keep"),
    ],
    ids=range(11),
)
def test_a_bad_request_gets_a_clear_4xx(site, path, body, status, words):
    answer = site.request(f"/api/v1/{path}", "POST", body)
    assert (answer.status, words in answer.json["detail"]) == (status, True)


VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=4,
)


@given(st.sampled_from([CLASSIC, WORKFLOW, FIRING]), st.data())
def test_any_field_may_hold_anything(template, data):
    payload = template | {data.draw(st.sampled_from(list(template))): data.draw(VALUES)}
    try:
        [alert] = read_alerts({"alerts": [payload]} if template is FIRING else payload)
    except Unreadable:
        return
    assert alert.model_validate_json(json.dumps(alert.model_dump(), allow_nan=False)) == alert
