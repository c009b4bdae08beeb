"""A supervisor that is a child process of the harness."""

import os
import signal
import socket
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from redhand.sandbox.contract import Ending
from redhand.sandbox.supervisor import CHUNK
from redhand.text import decode, one_line

_EXIT_TIMEOUT_S = 2


class ProcessLink:
    """Implements `Link`. When the harness dies the socket closes, and the supervisor ends all."""

    def __init__(self, argv: Sequence[str | Path], env: Mapping[str, str]) -> None:
        self._socket, theirs = socket.socketpair()
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        self._complaint = ""
        with theirs:
            # In a session of its own, so that Ctrl-C reaches the harness alone.
            self.process = subprocess.Popen(
                argv,
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=self._stderr,
                env=env,
                cwd="/",
                start_new_session=True,
            )

    def read(self) -> bytes:
        return self._socket.recv(CHUNK // 8)

    def write(self, data: bytes) -> None:
        self._socket.sendall(data)

    def complaint(self) -> str:
        return self._complaint

    def autopsy(self) -> Ending | None:
        return None

    def close(self, *, idle: bool) -> None:
        with self._socket, suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        try:
            self.process.wait(_EXIT_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        with self._stderr:
            self._stderr.seek(0)
            self._complaint = one_line(decode(self._stderr.read(2000)).strip())
