"""`redhand sentinel status`, `reset` and `mcp`: clients of a running server."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from redhand.sentinel.cli import common
from redhand.sentinel.extras import require
from redhand.text import one_line

if TYPE_CHECKING:
    from redhand.sentinel.remote import Remote


def _server_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option(
            "--url",
            callback=common.http_url,
            envvar="SENTINEL_URL",
            show_envvar=True,
            help="The server's API, if it is elsewhere.",
        ),
        click.option(
            "--port",
            type=common.PORT,
            metavar="P",
            help=f"Its port on this machine.  [default: {common.DEFAULT_PORT}]",
        ),
        click.option(
            "--data",
            type=common.FOLDER,
            metavar="DIR",
            help="Its data folder, which gives the port and the token.",
        ),
    ):
        command = option(command)
    return command


def _find(
    data: Path | None, port: int | None, url: str | None, token_name: str = "token"
) -> "Remote | Path":
    """The running server, or its data folder if it is stopped."""
    from redhand.sentinel import folder
    from redhand.sentinel.remote import Remote

    url = url or (f"http://127.0.0.1:{port}" if port else None)
    if data is None and common.DEFAULT_DATA.is_dir():
        data = common.DEFAULT_DATA
    if url is None and data is not None:
        url = folder.running_at(data)
        if url is None:
            return data
    variable = f"SENTINEL_{token_name.upper().replace('-', '_')}"
    token = common.token_from(variable) or common.token_from("SENTINEL_TOKEN")
    token = token or (folder.read_token(data, token_name) if data else None)
    return Remote((url or f"http://127.0.0.1:{common.DEFAULT_PORT}").rstrip("/"), token or "")


@click.command()
@_server_options
@click.option("--json", "as_json", is_flag=True, help="Print the API's answer.")
def status(data: Path | None, port: int | None, url: str | None, as_json: bool) -> None:
    """Show the risk, the defences in force and what waits for a person."""
    server = _find(data, port, url)
    state = (
        _stored_state(server) if isinstance(server, Path) else server.ask("GET", "/api/v1/status")
    )
    if as_json:
        click.echo(json.dumps(state, indent=2))
        return
    for line in _describe(state):
        click.echo(one_line(line))


@click.command()
@_server_options
def reset(data: Path | None, port: int | None, url: str | None) -> None:
    """Lift every defence and drop every waiting action. The audit trail stays."""
    from redhand.sentinel.remote import reset_stopped

    server = _find(data, port, url)
    if isinstance(server, Path):
        lifted = reset_stopped(server)
    else:
        lifted = [action["description"] for action in server.ask("POST", "/api/v1/reset")]
    for description in lifted:
        click.echo(one_line(f"Lifted: {description}"))
    if not lifted:
        click.echo("No defence was in force.")


@click.command()
@_server_options
def mcp(data: Path | None, port: int | None, url: str | None) -> None:
    """Serve a running Sentinel's tools over stdio, behind the same gate."""
    require("sentinel")
    import asyncio

    from redhand.errors import RedhandError
    from redhand.sentinel.tools.stdio import bridge

    server = _find(data, port, url, "agent-token")
    if isinstance(server, Path):
        raise RedhandError(f"no Sentinel is running on {server}", "Start `redhand sentinel serve`.")
    server.ask("GET", "/mcp/tools")  # The SDK's own account of a failure is hard to read.
    asyncio.run(bridge(server))


def _stored_state(data: Path) -> dict[str, Any]:
    from redhand.sentinel.guard.defences import read_defences

    defences = [d.model_dump() | {"description": d.describe()} for d in read_defences(data)]
    return {"now": time.time(), "defences": defences}


def _describe(state: dict[str, Any]) -> list[str]:
    now = state["now"]
    lines = ["Sentinel is stopped. Its defences come back when it starts."]
    if "risk" in state:
        load, mode = state["load"], ", observing only" if state["observe"] else ""
        lines = [
            f"Guard {state['guard_url']} -> {state['upstream']}{mode}",
            f"Risk {state['risk']} of 10; {load['requests_per_second']:g} requests a second; "
            f"service {load['status']}",
        ]
    lines.append(f"Defences in force: {len(state['defences'])}")
    for defence in state["defences"]:
        lines.append(
            f"  {defence['id']}  {defence['description']}, {defence['expires_at'] - now:.0f} s left"
        )
    if approvals := state.get("approvals"):
        lines.append(f"Waiting for a person: {len(approvals)}")
        lines += [f"  {a['id']}  {a['description']}. {' '.join(a['holds'])}" for a in approvals]
    return lines + [f"Warning: {warning}" for warning in state.get("warnings", ())]
