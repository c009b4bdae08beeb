"""One check in front of every route, so that a new route cannot forget it."""

import base64
import secrets

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from redhand.sentinel.response.actions import AGENT, OPERATOR
from redhand.sentinel.settings import Settings
from redhand.sentinel.tools.server import ACTOR_KEY

PUBLIC = frozenset(
    {"/", "/health", "/docs", "/openapi.json", "/dashboard"}
    | {
        f"/static/{name}"
        for name in ("dashboard.js", "chart.js", "dom.js", "style.css", "icon.svg")
    }
)

_AGENT_PATHS = frozenset({"/mcp", "/mcp/tools"})


class Access:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._actors = {settings.token.encode(): OPERATOR, settings.agent_token.encode(): AGENT}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and scope["path"] not in PUBLIC:
            given = _token(Headers(scope=scope).get("Authorization", ""))
            actors = [
                a for token, a in self._actors.items() if secrets.compare_digest(given, token)
            ]
            if not given or not actors:
                detail = "Send the token as `Authorization: Bearer TOKEN`."
                app = JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
            elif actors[0] == AGENT and scope["path"] not in _AGENT_PATHS:
                app = JSONResponse(
                    {"detail": "The agent token gives access only to the MCP tools."}, 403
                )
            else:
                scope[ACTOR_KEY] = actors[0]
        await app(scope, receive, send)


def _token(authorization: str) -> bytes:
    """A bearer token, or the password of Basic authentication, which some monitors prefer."""
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() == "bearer":
        return value.strip().encode("latin-1")
    try:
        return base64.b64decode(value).partition(b":")[2] if scheme.lower() == "basic" else b""
    except ValueError:
        return b""
