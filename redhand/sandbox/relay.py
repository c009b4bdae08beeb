"""Carries connections from inside a sandbox to the host's loopback ports that were exposed."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

from redhand.sandbox import supervisor as wire

Send = Callable[[int, int, bytes], None]
_READ_BYTES = 256 << 10


class Relay:
    def __init__(self, send: Send) -> None:
        self.ports: set[int] = set()
        self._send = send
        self._connections: dict[int, _Connection] = {}

    def receive(self, kind: int, number: int, payload: bytes) -> None:
        if kind == wire.CONNECTED:
            if int(payload) not in self.ports:
                raise ValueError("the supervisor asked for a port that was never exposed")
            self._connections[number] = _Connection(self._send, number, int(payload))
        elif connection := self._connections.get(number):
            (connection.arrivals if kind == wire.DATA else connection.receipts).put(payload)

    def close(self) -> None:
        for connection in list(self._connections.values()):
            connection.abort()


class _Connection:
    def __init__(self, send: Send, number: int, port: int) -> None:
        self.arrivals: SimpleQueue[bytes] = SimpleQueue()
        self.receipts: SimpleQueue[bytes] = SimpleQueue()  # Empty unless the client has gone.
        self._send = send
        self._number = number
        self._server = socket.socket()
        threading.Thread(target=self._serve, args=[port], name="sandbox-relay", daemon=True).start()

    def abort(self) -> None:
        self.arrivals.put(b"")
        self.receipts.put(b"aborted")
        with suppress(OSError):
            self._server.shutdown(socket.SHUT_RDWR)

    def _serve(self, port: int) -> None:
        with self._server, suppress(OSError):
            self._server.connect(("127.0.0.1", port))
            self._server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            inward = threading.Thread(target=self._carry_in, name="sandbox-relay", daemon=True)
            inward.start()
            self._carry_out()
            inward.join()
        # Nothing may follow this: the supervisor gives the number to its next connection.
        self._send(wire.CLOSE, self._number, b"")

    def _carry_out(self) -> None:
        with suppress(OSError):
            while data := self.arrivals.get():
                self._server.sendall(data)
                self._send(wire.TAKEN, self._number, b"")
            self._server.shutdown(socket.SHUT_WR)

    def _carry_in(self) -> None:
        with suppress(OSError):
            while data := self._server.recv(_READ_BYTES):
                self._send(wire.DATA, self._number, data)
                if self.receipts.get():
                    break
            else:
                self._send(wire.DATA, self._number, b"")
                return
        self.abort()
