"""How the protected service gets more replicas."""

import asyncio
import shlex
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from redhand.text import decode

_TIMEOUT_S = 20


class ActionFailed(Exception):
    """An allowed action could not be carried out."""


@dataclass
class Scaler:
    replicas: int
    set_replicas: Callable[[int], Awaitable[None]] | None  # None where scaling is audit-only.

    async def scale(self, replicas: int) -> None:
        if self.set_replicas:
            await self.set_replicas(replicas)
            self.replicas = replicas


async def run_scale_command(command: str, replicas: int) -> None:
    arguments = [word.replace("{replicas}", str(replicas)) for word in shlex.split(command)]
    try:
        process = await asyncio.create_subprocess_exec(
            *arguments,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.PIPE,
        )
    except OSError as error:
        raise ActionFailed(f"The scale command did not start: {error}") from error
    try:
        _, errors = await asyncio.wait_for(process.communicate(), _TIMEOUT_S)
    except TimeoutError as error:
        raise ActionFailed(f"The scale command took over {_TIMEOUT_S} s.") from error
    finally:
        if process.returncode is None:
            process.kill()
    if process.returncode:
        raise ActionFailed(
            f"The scale command exited {process.returncode}: {decode(errors[-300:])}"
        )
