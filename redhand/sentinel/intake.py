"""Read the webhooks of Dynatrace (classic and Workflows) and Alertmanager into alerts."""

import hashlib
import json
import re
from typing import Any

from redhand.sentinel.records import Alert, Attack, plain

MAX_ALERTS = 200

_TEST_TITLE = "problem notification test run"
_ATTACK_WORDS = {
    Attack.SQL_INJECTION: re.compile(r"sql.?i(njection|\b)"),
    Attack.BRUTE_FORCE: re.compile(r"brute|credential|password|failed.?log|log.?in.?fail"),
    Attack.FLOOD: re.compile(r"flood|ddos|\bdos\b|denial.of|traffic|request.?rate|high.?load"),
}


class Unreadable(ValueError):
    """The payload is no alert of a known monitor."""


def attack_named(*texts: object) -> Attack | None:
    """The attack that the first telling text names. It is a hint: the evidence decides."""
    for text in texts:
        for attack, words in _ATTACK_WORDS.items():
            if words.search(str(text or "").lower()):
                return attack
    return None


def read_alerts(payload: object, source: str | None = None) -> list[Alert]:
    """The alerts in a webhook's body; none for a test notification."""
    if not isinstance(payload, dict):
        raise Unreadable("The body must be a JSON object.")
    if "alerts" in payload:
        return _alertmanager(payload["alerts"])
    if "event.id" in payload:
        return [_workflow(payload)]
    if "PID" in payload or "ProblemID" in payload:
        is_test = _TEST_TITLE in _text(payload, "ProblemTitle").lower()
        return [] if is_test else [_classic(payload, source or "dynatrace")]
    raise Unreadable(
        "Expected PID (Dynatrace classic), event.id (Dynatrace Workflows) or alerts (Alertmanager)."
    )


def _text(record: object, *names: str) -> str:
    """The first of the named fields that holds a text or a number."""
    for name in names:
        value = record.get(name) if isinstance(record, dict) else None
        if isinstance(value, str | int) and str(value).strip():
            return str(plain(str(value).strip()[:300]))
    return ""


def _key(record: dict[str, Any], *names: str) -> str:
    key = _text(record, *names)
    if not key or re.fullmatch(r"\{.*\}", key):
        raise Unreadable(f"{names[0]} must contain the problem's id.")
    return key


def _is_open(record: object, name: str, opened: tuple[str, ...], closed: tuple[str, ...]) -> bool:
    state = _text(record, name)
    if state.lower() not in map(str.lower, opened + closed):
        raise Unreadable(f"{name} must be one of {', '.join(opened + closed)}; it is {state!r}.")
    return state.lower() in map(str.lower, opened)


def _first(value: object) -> object:
    return value[0] if isinstance(value, list) and value else None


def _classic(payload: dict[str, Any], source: str) -> Alert:
    title = _text(payload, "ProblemTitle") or _text(payload.get("ProblemDetailsJSONv2"), "title")
    return Alert(
        source=source,
        key=_key(payload, "PID", "ProblemID"),
        open=_is_open(payload, "State", ("OPEN",), ("RESOLVED", "MERGED")),
        title=title or "Dynatrace problem",
        attack=attack_named(
            _text(payload, "Tags").partition("attack:")[2].partition(",")[0], title
        ),
        severity=_text(payload, "ProblemSeverity"),
        service=_text(_first(payload.get("ImpactedEntities")), "name"),
        url=_text(payload, "ProblemURL"),
        payload=plain(payload),
    )


def _workflow(payload: dict[str, Any]) -> Alert:
    title = _text(payload, "event.name")
    entity = _text(_first(payload.get("smartscape.affected_entities")), "name", "id")
    return Alert(
        source="dynatrace",
        key=_key(payload, "event.id"),
        open=_is_open(payload, "event.status", ("ACTIVE",), ("CLOSED",)),
        title=title or "Dynatrace problem",
        attack=attack_named(title),
        severity=_text(payload, "event.category"),
        service=entity or plain(str(_first(payload.get("affected_entity_ids")) or "")),
        payload=plain(payload),
    )


def _alertmanager(alerts: object) -> list[Alert]:
    if not isinstance(alerts, list) or not all(isinstance(alert, dict) for alert in alerts):
        raise Unreadable("alerts must be a list of objects.")
    if len(alerts) > MAX_ALERTS:
        raise Unreadable(f"At most {MAX_ALERTS} alerts fit in one webhook. Set max_alerts.")
    return [_alertmanager_alert(alert) for alert in alerts]


def _alertmanager_alert(alert: dict[str, Any]) -> Alert:
    labels = alert.get("labels")
    name, summary = _text(labels, "alertname"), _text(alert.get("annotations"), "summary")
    digest = hashlib.sha256(json.dumps(labels, sort_keys=True).encode()).hexdigest()[:16]
    return Alert(
        source="alertmanager",
        key=f"{_text(alert, 'fingerprint') or digest} {_text(alert, 'startsAt')}",
        open=_is_open(alert, "status", ("firing",), ("resolved",)),
        title=summary or name or "Prometheus alert",
        attack=attack_named(_text(labels, "attack"), name, summary),
        severity=_text(labels, "severity"),
        service=_text(labels, "service", "job"),
        url=_text(alert, "generatorURL"),
        payload=plain(alert),
    )
