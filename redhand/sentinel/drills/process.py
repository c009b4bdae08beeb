"""Each exercise has a process of its own, so that no other attempt holds up its traffic.

Importing Sentinel takes seconds, so one process does that and forks for each exercise. Every
process ends when its socket closes, and so cannot outlive a run that was killed.
"""

import os
import socket
import subprocess
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

from redhand.errors import RedhandError
from redhand.sentinel.drills.scenario import Scenario

_ENDING_S = 60


class Remote:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def call(self, request: object) -> Any:
        """After the first request, each names a method of `Exercise`."""
        try:
            self._connection.send(request)
            reply = self._connection.recv()
        except (EOFError, ConnectionError) as error:
            raise RedhandError("the drill's shop and guard ended early") from error
        if isinstance(reply, Exception):
            raise reply
        return reply


class ForkServer:
    """Thread-safe. Its process ends with it."""

    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.forking"],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is for the run, which winds its attempts down.
            )
        weakref.finalize(self, _end, self._socket, process)

    @contextmanager
    def exercise(self, scenario: Scenario, seed: str) -> Iterator[Remote]:
        ours, theirs = socket.socketpair()
        with ours, Connection(os.dup(ours.fileno())) as connection:
            with theirs:
                socket.send_fds(self._socket, [b"."], [theirs.fileno()])
            try:
                remote = Remote(connection)
                remote.call((scenario, seed))
                yield remote
            finally:
                with suppress(OSError):
                    ours.shutdown(socket.SHUT_WR)
                connection.poll(_ENDING_S)  # Its end closes once nothing of it is left.


def _end(control: socket.socket, process: subprocess.Popen[bytes]) -> None:
    control.close()
    process.kill()
    process.wait()
