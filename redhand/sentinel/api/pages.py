"""The static pages. They hold no data: the dashboard asks for it with the token."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse
from jinja2 import Environment

from redhand.sentinel.api.access import PUBLIC

_STATIC = Path(__file__).with_name("static")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}

router = APIRouter(include_in_schema=False)


@router.get("/")
async def home() -> Response:
    return RedirectResponse("dashboard")


@router.get("/dashboard")
async def dashboard() -> Response:
    return FileResponse(_STATIC / "dashboard.html", headers=_HEADERS)


@router.get("/docs")
async def docs(request: Request) -> Response:
    template = Environment(autoescape=True).from_string((_STATIC / "docs.html").read_text("utf-8"))
    routes = [
        {"path": path, "method": method.upper(), "public": path in PUBLIC, **operation}
        for path, operations in request.app.openapi()["paths"].items()
        for method, operation in operations.items()
    ]
    return HTMLResponse(template.render(routes=routes), headers=_HEADERS)


@router.get("/static/{name}")
async def static(name: str) -> Response:
    if f"/static/{name}" not in PUBLIC:
        return Response(status_code=404)
    return FileResponse(_STATIC / name, headers=_HEADERS)
