"""`redhand sentinel serve` and `watch`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import click

from redhand.errors import RedhandError
from redhand.sentinel.cli import common, options
from redhand.sentinel.extras import require

if TYPE_CHECKING:
    from redhand.sentinel.stack import Stack

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command(context_settings={"show_default": True})
@options.guard
@options.server
@options.detection
def serve(**given: Any) -> None:
    """Protect a service by running as its reverse proxy.

    The token is SENTINEL_TOKEN, or else one that is generated and saved in DIR/token.
    GEMINI_BACKEND chooses the reasoner; the default is the offline playbook.
    """
    require("sentinel")
    from redhand.sentinel.reasoners.choice import choose_reasoner
    from redhand.sentinel.stack import Stack

    reasoner = choose_reasoner(os.environ)
    upstream = urlsplit(given["upstream"])
    is_local = upstream.hostname in ("localhost", "127.0.0.1", given["host"])
    if is_local and upstream.port in (given["port"], given["guard_port"]):
        raise RedhandError("--upstream is one of Sentinel's own ports", "Give the service's URL.")
    common.run_until_stopped(_run(Stack(options.server_settings_of(given), reasoner), "Guard"))


@click.command(context_settings={"show_default": True})
@click.option(
    "--access-log", required=True, type=_FILE, help="nginx's log: combined format, or JSON lines."
)
@click.option(
    "--deny-file",
    required=True,
    type=_FILE,
    help="The file to write `deny ADDRESS;` lines to. Include it in nginx.",
)
@click.option(
    "--reload-command",
    required=True,
    metavar="CMD",
    help="Run by the shell after each change, as in 'nginx -s reload'.",
)
@options.server
@options.detection
def watch(access_log: Path, deny_file: Path, reload_command: str, **given: Any) -> None:
    """Protect a site behind nginx by following its access log.

    nginx carries the traffic, so the site stays up if Sentinel stops. The token and the reasoner
    are as for `serve`.
    """
    require("sentinel")
    from redhand.sentinel.logs.watcher import Watcher
    from redhand.sentinel.reasoners.choice import choose_reasoner

    if not reload_command.strip():
        raise click.BadParameter("give one, as in 'nginx -s reload'", param_hint="--reload-command")
    reasoner = choose_reasoner(os.environ)
    settings = options.server_settings_of(given)
    watcher = Watcher(settings, reasoner, access_log, deny_file, reload_command)
    common.run_until_stopped(_run(watcher, "Watching"))
    common.say("Stopped. nginx keeps any blocks until Sentinel is back, or `reset` lifts them.")


async def _run(stack: "Stack", role: str) -> None:
    import asyncio

    settings = stack.settings
    async with stack:
        given = common.token_from("SENTINEL_TOKEN")
        common.say(f"{role:<10} {stack.route}")
        common.say(f"Dashboard  {stack.url}/dashboard")
        common.say(f"Token      {'SENTINEL_TOKEN' if given else f'in {settings.data}/token'}")
        common.say(f"Reasoner   {stack.reasoner.name if stack.reasoner else 'none'}")
        if settings.observe:
            common.say("Observing only: nothing will be refused.")
        if stack.screen.sql_filter.unavailable:
            common.say(f"WARNING: {stack.screen.sql_filter.unavailable}")
        await asyncio.Event().wait()
