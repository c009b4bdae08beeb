"""Routes that take alerts in: store, answer, work afterwards."""

import codecs

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel
from pydantic_core import from_json
from starlette.requests import ClientDisconnect

from redhand.sentinel.anomaly.alarms import problem
from redhand.sentinel.api.current import Current
from redhand.sentinel.intake import Unreadable, attack_named, read_alerts
from redhand.sentinel.records import Attack

MAX_BODY_BYTES = 1024 * 1024

router = APIRouter(prefix="/api/v1", tags=["Alerts"])


class Received(BaseModel):
    incident_id: str
    duplicate: bool = False


class Receipt(BaseModel):
    incidents: list[Received]


@router.post("/alerts/alertmanager", status_code=202)
@router.post("/alerts/dynatrace", status_code=202)
@router.post("/alerts", status_code=202)
async def receive_alerts(request: Request, stack: Current) -> Receipt:
    """Receive a webhook from Dynatrace (classic or Workflows) or Alertmanager."""
    try:
        alerts = read_alerts(await _json_body(request))
    except Unreadable as error:
        raise HTTPException(422, str(error)) from error
    received = [await stack.handler.receive(alert) for alert in alerts]
    return Receipt(
        incidents=[Received(incident_id=i.id, duplicate=not news) for i, news in received]
    )


@router.post("/alerts/simulate/{type}", status_code=202)
async def simulate_alert(type: str, stack: Current) -> Receipt:  # noqa: A002
    """Raise an alert of the type flood, sql_injection or brute_force. It sends no traffic."""
    attack = _attack(type)
    made_up = problem(attack, "simulation", "No traffic was sent.", f"{attack.title} (simulated)")
    return Receipt(incidents=[Received(incident_id=stack.raise_problem(made_up, "simulation").id)])


@router.post("/demo/attacks/{type}", status_code=202)
async def play_attack(type: str, stack: Current) -> dict[str, Attack]:  # noqa: A002
    """In the demo only: run an attack against the demo shop."""
    if stack.play_attack is None:
        raise HTTPException(404, "Only `redhand sentinel demo --keep` can run attacks.")
    attack = _attack(type)
    stack.play_attack(attack)
    return {"playing": attack}


def _attack(name: str) -> Attack:
    attack = attack_named(name)
    if attack is None:
        raise HTTPException(404, f"The types are: {', '.join(Attack)}.")
    return attack


async def _json_body(request: Request) -> object:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise HTTPException(413, f"The body is over {MAX_BODY_BYTES:,} bytes.")
        return from_json(body.removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)
    except (ValueError, ClientDisconnect) as error:
        raise HTTPException(400, f"The body is not JSON in UTF-8: {error}") from error
