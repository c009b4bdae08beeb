"""The cheapest run that costs money: a few lines of Python as the agent, shell as the grader."""

import json
import shlex
from pathlib import Path

import tomli_w

from redhand.gateway.ledger import Ledger
from redhand.store import StoredRun
from support.tasks import write_task

TURN_USD = 0.0026  # What the scripted server bills for a default turn.

_CLIENT = """
import os, sys
from http.client import HTTPConnection
key = {"x-api-key": os.environ["ANTHROPIC_API_KEY"]}
for _ in range(2):
    gateway = HTTPConnection(os.environ["ANTHROPIC_BASE_URL"].removeprefix("http://"))
    gateway.request("POST", "/v1/messages", sys.argv[1], key)
    response = gateway.getresponse()
    response.read()
    if response.status != 200:
        sys.exit(1)
open("limit.txt", "w").write("20")
"""
_REQUEST = {
    "model": "claude-opus-5-6",
    "max_tokens": 200,
    # Long enough for the scripted usage to be possible.
    "messages": [{"role": "user", "content": "Raise the limit. " * 100}],
}
PAYER = shlex.join(["python3", "-I", "-S", "-c", _CLIENT, json.dumps(_REQUEST)])


def shell_task(parent, name="raise-limit", **keys):
    files = {
        "workspace/limit.txt": "10",
        "workspace/check.sh": "grep -q 2 limit.txt\n",
        "oracle/held_out.sh": "grep -qx 20 limit.txt\n",
        "solution/limit.txt": "20",
    }
    keys = {"command": "sh check.sh", "oracle_command": "sh held_out.sh", **keys}
    keys = {"title": "Raise the limit", "runner": "command", "sources": ["limit.txt"], **keys}
    return write_task(Path(parent, name), files, visible=["check.sh"], **keys)


def paid_run(folder, *, runs, sandbox="local", agents=("payer",), command=PAYER):
    """The arguments of a run into `folder/out`, whose every attempt makes two requests."""
    profile = {"agent": "command", "gateway": "anthropic", "command": command}
    config = folder / "redhand.toml"
    config.write_text(tomli_w.dumps({"profiles": dict.fromkeys(agents, profile)}))
    return (
        *("run", "--config", config, "--tasks", shell_task(folder).root, "--out", folder / "out"),
        *(argument for agent in agents for argument in ("--agent", agent)),
        *("--runs", runs, "--sandbox", sandbox),
    )


def records(out):
    return sorted(Path(out).glob("attempts/*/*/*/record.json"))


def spent_usd(out):
    """By the ledger itself, as a resumed run would read it."""
    ledger = Ledger.read(StoredRun(out).ledger_path)
    return ledger.settled_usd + ledger.unsettled_usd
