"""`redhand sentinel deploy`."""

import json
import os
from pathlib import Path

import click

from redhand.sentinel.cli import common
from redhand.sentinel.extras import require


@click.command()
@click.option("--test-only", is_flag=True, help="Run the agent here, against the demo shop.")
@click.option(
    "--files",
    type=common.FOLDER,
    metavar="DIR",
    help="Only write the Docker, Compose and Cloud Run files to this new folder.",
)
def deploy(test_only: bool, files: Path | None) -> None:
    """Deploy SentinelAgent to Vertex AI Agent Engine.

    It reads GOOGLE_CLOUD_PROJECT, VERTEX_LOCATION and GEMINI_MODEL, and prints the agent's name.
    """
    from redhand.sentinel import deployment

    if files and test_only:
        raise click.UsageError("Give --files or --test-only, not both.")
    if files:
        deployment.write_files(files)
        common.say(f"Wrote {files}. Its README.md says what to run.")
    elif test_only:
        require("sentinel")
        common.say("Sending a flood to the demo shop, with SentinelAgent running here ...")
        click.echo(json.dumps(deployment.try_locally(), indent=2))
    else:
        require("gemini")
        name = deployment.deploy(os.environ, common.say)
        click.echo(name)
        common.say(f"Serve with GEMINI_BACKEND=agent_builder SENTINEL_AGENT_ENGINE={name}")
