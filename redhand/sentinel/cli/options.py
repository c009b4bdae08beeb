"""The options of `serve`, `watch` and `replay`, and the settings that they make."""

import math
import os
import re
import shlex
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import click

from redhand.errors import RedhandError
from redhand.sentinel.cli import common

if TYPE_CHECKING:
    from redhand.sentinel.settings import Network, Settings


def _networks(
    _: click.Context, __: click.Parameter, texts: tuple[str, ...]
) -> "tuple[Network, ...]":
    from redhand.sentinel.addresses import parse_network

    try:
        return tuple(parse_network(item) for text in texts for item in text.split(","))
    except ValueError as error:
        raise click.BadParameter(f"{error}; write it as in 10.0.0.0/8") from error


def _upstream(context: click.Context, option: click.Parameter, text: str) -> str:
    if found := re.fullmatch(r"(?:http://)?unix:(?://)?(.+?):?", text):  # nginx's spelling too.
        if len(os.fsencode(found[1])) > 103:
            raise click.BadParameter("the socket's path is too long")
        return f"unix:{found[1]}"
    url = common.http_url(context, option, text) or ""
    parts = urlsplit(url)
    if not url or parts.query or parts.fragment or parts.username:
        raise click.BadParameter("give a URL with no query, fragment or user name")
    return url


def _paths(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> tuple[str, ...]:
    if any(not text.startswith("/") or "?" in text for text in texts):
        raise click.BadParameter("give a path with no query, as in /login")
    return texts


def _command(_: click.Context, __: click.Parameter, text: str | None) -> str | None:
    try:
        if text and not any("{replicas}" in word for word in shlex.split(text)):
            raise ValueError("it must contain {replicas}")
    except ValueError as error:
        raise click.BadParameter(str(error)) from error
    return text or None


def number(_: click.Context, __: click.Parameter, value: float) -> float:
    if math.isnan(value):  # It lies within any range, and would switch the limit off.
        raise click.BadParameter("nan is not a number")
    return value


_POSITIVE = click.FloatRange(0, 1e9, min_open=True)


guard = common.together(
    click.option(
        "--upstream",
        required=True,
        metavar="URL",
        callback=_upstream,
        help="The service to protect: a URL, or unix:PATH for a socket.",
    ),
    click.option(
        "--guard-port",
        type=common.PORT,
        default=8480,
        metavar="G",
        help="The port for the service's traffic.",
    ),
    click.option("--guard-host", metavar="ADDRESS", help="The guard's address, if not --host."),
    click.option(
        "--login-user-field",
        multiple=True,
        metavar="NAME",
        help="The field that names the account.  [default: username, user, email, login]",
    ),
    click.option(
        "--login-failure-text",
        metavar="TEXT",
        help="Text in the body or Location header of the response to a failed login.",
    ),
)

detection = common.together(
    click.option(
        "--trusted-proxy",
        "trusted_proxies",
        multiple=True,
        metavar="CIDR",
        callback=_networks,
        help="Trust X-Forwarded-For from these addresses. Repeatable.",
    ),
    click.option(
        "--never-block",
        multiple=True,
        metavar="CIDR",
        callback=_networks,
        help="Never block or limit these without approval. Repeatable.",
    ),
    click.option(
        "--login-path",
        multiple=True,
        metavar="PATH",
        callback=_paths,
        help="Where logins are sent, besides the paths found in the traffic. Repeatable.",
    ),
    click.option(
        "--login-failure-status",
        multiple=True,
        type=click.IntRange(100, 599),
        metavar="CODE",
        help="The HTTP status of a failed login.  [default: found in the traffic]",
    ),
    click.option(
        "--exempt-field",
        "exempt_fields",
        multiple=True,
        metavar="NAME",
        help="Never inspect this field for SQL injection. Repeatable.",
    ),
    click.option(
        "--flood-rate",
        type=_POSITIVE,
        callback=number,
        default=40,
        metavar="N",
        help="Repeats of one request, per second and client, that count as a flood.",
    ),
    click.option(
        "--min-confidence",
        type=click.FloatRange(0, 1),
        callback=number,
        default=0.7,
        metavar="C",
        help="An action with lower confidence needs approval.",
    ),
)

server = common.together(
    click.option(
        "--port",
        type=common.PORT,
        default=common.DEFAULT_PORT,
        metavar="P",
        help="The port for the API, the dashboard and MCP.",
    ),
    click.option(
        "--data",
        type=common.FOLDER,
        default=common.DEFAULT_DATA,
        metavar="DIR",
        help="The folder for the defences and the audit trail.",
    ),
    click.option("--host", default="127.0.0.1", metavar="ADDRESS", help="The listen address."),
    click.option("--observe", is_flag=True, help="Detect and record, but take no action."),
    click.option(
        "--approval-ttl",
        "approval_ttl_s",
        type=_POSITIVE,
        callback=number,
        default=900,
        metavar="SECONDS",
        help="How long an action waits for approval.",
    ),
    click.option(
        "--escalation-webhook",
        "escalation_url",
        metavar="URL",
        callback=common.http_url,
        envvar="SENTINEL_ESCALATION_WEBHOOK",
        show_envvar=True,
        help="Called for each automatic block, and when something waits for a person.",
    ),
    click.option(
        "--scale-command",
        metavar="COMMAND",
        callback=_command,
        help="A command that scales the service to {replicas}. It runs without a shell.",
    ),
    click.option(
        "--replicas",
        type=click.IntRange(1),
        default=1,
        metavar="N",
        help="How many replicas the service has now.",
    ),
    click.option(
        "--max-replicas",
        type=click.IntRange(1),
        default=10,
        metavar="N",
        help="Scaling beyond this needs approval.",
    ),
    click.option(
        "--store",
        "store_url",
        metavar="URL",
        envvar="SENTINEL_STORE",
        show_envvar=True,
        help="Keep the audit trail in this MongoDB instead of SQLite.",
    ),
    click.option(
        "--otlp-endpoint",
        metavar="URL",
        callback=common.http_url,
        envvar="OTEL_EXPORTER_OTLP_ENDPOINT",
        show_envvar=True,
        help="Where traces and metrics go, over OTLP/HTTP.",
    ),
)


def settings_of(options: dict[str, Any]) -> "Settings":
    from redhand.sentinel.settings import Login, Settings, Thresholds

    login = Login(
        options.pop("login_path"),
        options.pop("login_user_field", ()) or Login.user_fields,
        options.pop("login_failure_status"),
        options.pop("login_failure_text", None),
    )
    thresholds = Thresholds(options.pop("flood_rate"))
    upstream = options.pop("upstream", "")
    return Settings(upstream, login=login, thresholds=thresholds, inline=bool(upstream), **options)


def server_settings_of(options: dict[str, Any]) -> "Settings":
    from redhand.sentinel.folder import stored_token

    data = options["data"]
    token = common.token_from("SENTINEL_TOKEN") or stored_token(data)
    agent_token = common.token_from("SENTINEL_AGENT_TOKEN") or stored_token(data, "agent-token")
    if token == agent_token:
        raise RedhandError("SENTINEL_AGENT_TOKEN is the same as SENTINEL_TOKEN", "Change one.")
    return settings_of(options | {"token": token, "agent_token": agent_token})
