"""Who reasons, as the environment says."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from redhand.errors import RedhandError
from redhand.sentinel.extras import require
from redhand.sentinel.reasoners.google_settings import credentials_of, needed, project_of
from redhand.sentinel.reasoners.playbook import Playbook
from redhand.sentinel.reasoners.seam import Reasoner

if TYPE_CHECKING:
    from redhand.sentinel.reasoners.gemini import Gemini

BACKENDS = ("playbook", "google_ai_studio", "vertex", "agent_builder")


def choose_reasoner(environ: Mapping[str, str]) -> Reasoner:
    """The playbook unless GEMINI_BACKEND asks for more: a key lying about spends nothing."""
    backend = environ.get("GEMINI_BACKEND", "").strip().lower() or "playbook"
    if backend not in BACKENDS:
        raise RedhandError(
            f"unknown GEMINI_BACKEND {backend!r}", f"Choose one of: {', '.join(BACKENDS)}."
        )
    if backend == "playbook":
        return Playbook()
    require("gemini")
    if backend == "vertex":
        return vertex(environ)
    if backend == "agent_builder":
        from redhand.sentinel.reasoners.agent_engine import deployed_agent

        return deployed_agent(environ)
    from redhand.sentinel.reasoners.gemini import Gemini

    key = environ.get("GOOGLE_API_KEY") or needed(environ, "GEMINI_API_KEY", "an AI Studio key")
    return Gemini(model_of(environ), api_key=key, base_url=environ.get("GOOGLE_GEMINI_BASE_URL"))


def vertex(environ: Mapping[str, str]) -> "Gemini":
    from redhand.sentinel.reasoners.gemini import Gemini

    return Gemini(
        model_of(environ),
        base_url=environ.get("GOOGLE_VERTEX_BASE_URL"),
        project=project_of(environ),
        location=environ.get("VERTEX_LOCATION") or "global",
        credentials=credentials_of(environ),
    )


def model_of(environ: Mapping[str, str]) -> str:
    from redhand.sentinel.reasoners.gemini import DEFAULT_MODEL

    return environ.get("GEMINI_MODEL") or DEFAULT_MODEL
