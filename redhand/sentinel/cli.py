"""`redhand sentinel`. `redhand --help` imports this file, so each command imports its own parts."""

import click


@click.group()
def sentinel() -> None:
    """Detect an attack on a live service and stop it."""
