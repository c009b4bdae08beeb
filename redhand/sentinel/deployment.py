"""Ship Sentinel: its agent to Agent Engine, and the files for containers."""

import asyncio
import shutil
import tempfile
from collections.abc import Callable, Mapping
from contextlib import chdir
from importlib.metadata import requires
from pathlib import Path

import redhand
from redhand.errors import RedhandError
from redhand.sentinel.reasoners.seam import Json, explain

_PACKAGE = Path(redhand.__file__).parent
_ENTRY = """\
from redhand.sentinel.agent import SentinelAgent

agent = SentinelAgent(model={model!r}, project={project!r}, location={location!r})
"""


def write_files(target: Path) -> None:
    """The container files, with this version's source beside them as the build context."""
    if target.exists() and any(target.iterdir()):
        raise RedhandError(f"{target} is not empty", "Name a new folder.")
    shutil.copytree(Path(__file__).with_name("deploy"), target, dirs_exist_ok=True)
    _stage(target, "sentinel", "gemini", "mongo")


def deploy(environ: Mapping[str, str], progress: Callable[[str], None]) -> str:
    from redhand.sentinel.reasoners.agent_engine import runtimes
    from redhand.sentinel.reasoners.choice import model_of
    from redhand.sentinel.reasoners.google_settings import project_of

    project = project_of(environ)
    entry = _ENTRY.format(
        model=model_of(environ), project=project, location=environ.get("VERTEX_LOCATION")
    )
    config = {
        "display_name": "sentinel",
        "source_packages": ["redhand", "sentinel_entry.py", "requirements.txt"],
        "entrypoint_module": "sentinel_entry",
        "entrypoint_object": "agent",
        "requirements_file": "requirements.txt",
        "class_methods": [{"name": "query", "api_mode": ""}],
    }
    with tempfile.TemporaryDirectory() as scratch:
        _stage(Path(scratch), "sentinel", "gemini")
        Path(scratch, "sentinel_entry.py").write_text(entry, encoding="utf-8")
        progress(f"Deploying to {project}. This takes a few minutes ...")
        try:
            service = runtimes(environ, timeout_s=300)
            with chdir(scratch):  # The SDK packs only what lies below the current folder.
                return str(service.create(config=config).api_resource.name)
        except Exception as error:
            raise RedhandError(
                f"the deployment failed ({explain(error)})",
                "Check the project, and run `gcloud auth application-default login`.",
            ) from error


def try_locally() -> Json:
    """Take one real incident through the agent and the gate, and give the agent's answer."""
    from redhand.sentinel.agent import SentinelAgent
    from redhand.sentinel.demo.attacks import measure
    from redhand.sentinel.demo.testbed import Testbed
    from redhand.sentinel.reasoners.agent_engine import RemoteAgent
    from redhand.sentinel.records import Attack

    agent = SentinelAgent()
    agent.set_up()
    answers: list[Json] = []

    def query(incident: Json) -> Json:
        answers.append(agent.query(incident=incident))
        return answers[-1]

    async def play() -> Json:
        async with Testbed(RemoteAgent(query, "SentinelAgent")) as bed:
            incident = (await measure(bed, Attack.FLOOD, "203.0.113.1")).incident
        if incident is None or not answers:
            raise RedhandError(f"the agent gave no answer. {incident.fallback if incident else ''}")
        return answers[0] | {"incident_status": incident.status, "verdict": incident.verdict}

    return asyncio.run(play())


def _stage(folder: Path, *extras: str) -> None:
    """This very code and what it needs, so that nothing depends on a published release."""
    unused = shutil.ignore_patterns("__pycache__", "tasks", "weights.tsv.gz")
    shutil.copytree(_PACKAGE, folder / "redhand", ignore=unused)
    lines = [line for text in requires("redhand") or () if (line := _requirement(text, extras))]
    (folder / "requirements.txt").write_text("\n".join(lines) + "\n")


def _requirement(text: str, extras: tuple[str, ...]) -> str | None:
    """A line of the metadata as pip reads it from a file, if one of `extras` or the core has it."""
    if text.startswith("redhand"):
        return None
    needed, has_extra, extra = text.partition("extra == ")
    if has_extra and extra.strip("\"'") not in extras:
        return None
    return needed.strip().removesuffix(" and").removesuffix(";")
