"""`redhand sentinel status`, `block`, `unblock`, `reset` and `mcp`: clients of a running server."""

import json
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from redhand.sentinel.cli import common, options
from redhand.sentinel.extras import require
from redhand.text import one_line

if TYPE_CHECKING:
    from redhand.sentinel.remote import Remote


_server_options = common.together(
    click.option(
        "--data",
        type=common.FOLDER,
        metavar="DIR",
        help="The server's data folder, which gives the port and the token.",
    ),
    click.option(
        "--port",
        type=common.PORT,
        metavar="P",
        help=f"The server's port on this machine.  [default: {common.DEFAULT_PORT}]",
    ),
    click.option(
        "--url",
        callback=common.http_url,
        envvar="SENTINEL_URL",
        show_envvar=True,
        help="The server's URL, if it is on another machine.",
    ),
)


def _address(_: click.Context, __: click.Parameter, text: str) -> str:
    from redhand.sentinel.addresses import target_of

    try:
        return target_of(text)
    except ValueError as error:
        raise click.BadParameter("write it as in 203.0.113.9 or 203.0.113.0/24") from error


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
@click.option("--json", "as_json", is_flag=True, help="Print the status as JSON.")
def status(data: Path | None, port: int | None, url: str | None, as_json: bool) -> None:
    """Show the risk, the active defences and the actions that wait for approval."""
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
@click.argument("address", callback=_address)
@_server_options
@click.option(
    "--duration",
    type=click.FloatRange(0, 30 * 86400, min_open=True),
    callback=options.number,
    default=86400,
    show_default=True,
    metavar="SECONDS",
    help="How long the block lasts.",
)
@click.option("--reason", default="", metavar="TEXT", help="The reason, for the audit trail.")
def block(
    address: str, data: Path | None, port: int | None, url: str | None, duration: float, reason: str
) -> None:
    """Block ADDRESS, which may be a CIDR range. An IPv6 address means its /64."""
    from redhand.sentinel import manual
    from redhand.sentinel.records import Action, plain

    if len(reason) > 2000:
        raise click.BadParameter("keep it under 2,000 characters", param_hint="--reason")
    server = _find(data, port, url)
    if isinstance(server, Path):
        action = manual.block_stopped(server, address, duration, reason)
    else:
        wanted = {"address": address, "duration_seconds": duration, "reason": plain(reason)}
        action = Action.model_validate(server.ask("POST", "/api/v1/block", wanted))
    click.echo(one_line(f"{action.description}: {action.message}"))


@click.command()
@click.argument("address", callback=_address)
@_server_options
def unblock(address: str, data: Path | None, port: int | None, url: str | None) -> None:
    """Lift the blocks and rate limits on ADDRESS, or inside a CIDR range.

    For 24 hours, Sentinel needs your approval to block ADDRESS again.
    """
    from redhand.sentinel import manual

    server = _find(data, port, url)
    if isinstance(server, Path):
        lifted = manual.unblock_stopped(server, address)
    else:
        actions = server.ask("POST", "/api/v1/unblock", {"address": address})
        lifted = [action["description"] for action in actions]
    _say_lifted(lifted, f"{address} is not blocked.")


@click.command()
@_server_options
def reset(data: Path | None, port: int | None, url: str | None) -> None:
    """Lift every defence and reject every waiting action. The audit trail stays."""
    from redhand.sentinel import manual

    server = _find(data, port, url)
    if isinstance(server, Path):
        lifted = manual.reset_stopped(server)
    else:
        lifted = [action["description"] for action in server.ask("POST", "/api/v1/reset")]
    _say_lifted(lifted, "No defence was in force.")


@click.command()
@_server_options
def mcp(data: Path | None, port: int | None, url: str | None) -> None:
    """Serve a running Sentinel's tools to an MCP client over stdio."""
    require("sentinel")
    import asyncio

    from redhand.errors import RedhandError
    from redhand.sentinel.tools.stdio import bridge

    server = _find(data, port, url, "agent-token")
    if isinstance(server, Path):
        raise RedhandError(f"no Sentinel is running on {server}", "Start `serve` or `watch`.")
    server.ask("GET", "/mcp/tools")  # The SDK's own account of a failure is hard to read.
    asyncio.run(bridge(server))


def _say_lifted(descriptions: list[str], otherwise: str) -> None:
    for line in [f"Lifted: {description}" for description in descriptions] or [otherwise]:
        click.echo(one_line(line))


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
            f"{'Guard' if state['guard_url'] else 'Watching'} {state['route']}{mode}",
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
