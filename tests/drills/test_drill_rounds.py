"""How long Sentinel watches before it calls an incident resolved."""

import asyncio

import pytest

from redhand.sentinel.drills import rounds


def flood(address):
    suspects = [{"ip_address": address}]
    attack = {"type": "flood", "pattern": "single", "active": True, "summary": address}
    return {"risk": 8, "attacks": [attack | {"suspects": suspects, "accounts": []}]}


def risk(level):
    return {"risk": level, "attacks": []}


class Analyses:
    def __init__(self, answers):
        self.left = list(answers)

    async def call(self, name, arguments):
        return self.left.pop(0)

    def think(self, text):
        pass


class Echo:
    async def reason(self, alert, tools):
        return alert["details"]


@pytest.mark.parametrize(
    ("later", "said"),
    [
        ([risk(1)], ["It is resolved."]),
        ([risk(6.9), flood("192.0.2.2"), risk(0)], ["192.0.2.2", "It is resolved."]),
        ([risk(6), risk(6), risk(6)], ["It is not resolved: the risk is still high."]),
    ],
)
def test_a_risk_just_under_the_alarm_is_watched_for_a_while(monkeypatch, later, said):
    monkeypatch.setattr(rounds, "_WATCH_S", 0)
    tools = Analyses([flood("192.0.2.1"), *later])
    defender = rounds._Rounds(Echo(), reports=True)
    message = asyncio.run(defender.defend({"attack": "flood", "details": "first"}, tools))
    assert message.split("\n\n") == ["first", *said]
    assert tools.left == []
