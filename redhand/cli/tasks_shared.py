"""Options and printing that the `tasks` commands share."""

import os
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from redhand.authoring.sandboxes import TaskSandboxes
from redhand.text import one_line

FOLDER = click.Path(file_okay=False, path_type=Path)


def with_sandboxes(command: Callable[..., None]) -> Callable[..., None]:
    @click.option(
        "--sandbox",
        metavar="docker|bwrap|local",
        help="Where the task's code runs.  [default: Docker, else bwrap; local for bundled tasks]",
    )
    @click.option(
        "--image", envvar="REDHAND_IMAGE", show_envvar=True, help="A Docker image of your own."
    )
    @click.option(
        "--jobs",
        type=click.IntRange(1, 256),
        metavar="N",
        default=lambda: min(os.cpu_count() or 1, 8),
        show_default="one per core, up to 8",
        help="How many tasks to process at once.",
    )
    @wraps(command)
    def opened(sandbox: str | None, image: str | None, jobs: int, **options: Any) -> None:
        with TaskSandboxes(sandbox, image, jobs, tell) as sandboxes:
            command(sandboxes, **options)

    return opened


def tell(message: str) -> None:
    click.echo(one_line(message), err=True)


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(line)
