"""`redhand sentinel demo`."""

import os
from pathlib import Path

import click

from redhand.sentinel.cli import common
from redhand.sentinel.extras import require


@click.command()
@click.option(
    "--keep", is_flag=True, help="Keep running, so that you can start attacks from the dashboard."
)
@click.option("--port", type=common.PORT, default=0, metavar="P", help="The dashboard's port.")
@click.option("--guard-port", type=common.PORT, default=0, metavar="G", help="The shop's port.")
@click.option("--data", type=common.FOLDER, metavar="DIR", help="Keep the audit trail here.")
def demo(keep: bool, port: int, guard_port: int, data: Path | None) -> None:
    """Defend a demo shop from three attacks, and print the times.

    Everything runs on loopback, on free ports unless you give some, and needs no account.
    """
    require("sentinel")
    from redhand.sentinel.demo.show import run_demo
    from redhand.sentinel.demo.testbed import Testbed
    from redhand.sentinel.folder import stored_token
    from redhand.sentinel.reasoners.choice import choose_reasoner
    from redhand.sentinel.settings import new_token

    bed = Testbed(
        choose_reasoner(os.environ),
        port=port,
        guard_port=guard_port,
        data=data,
        token=common.token_from("SENTINEL_TOKEN") or (stored_token(data) if data else new_token()),
        otlp_endpoint=os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"),
    )
    common.run_until_stopped(run_demo(bed, keep, common.say, click.echo))
