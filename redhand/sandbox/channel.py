"""The host's end of the one stream that leads to a supervisor."""

import marshal
import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib.resources import files
from queue import SimpleQueue
from typing import NamedTuple, Protocol

from redhand.sandbox import supervisor as wire
from redhand.sandbox.contract import Ending
from redhand.sandbox.relay import Relay

# The source follows on stdin, which keeps it out of process lists and out of the image.
PYTHON_ARGUMENTS = ("-ISBc", "import marshal,sys;exec(marshal.load(sys.stdin.buffer))")
LOST = 0  # The kind of the last frame, which stands for the end of the stream.


class Link(Protocol):
    """One running supervisor, as a back end started it."""

    def read(self) -> bytes:
        """The next piece of its stdout; empty at the end."""

    def write(self, data: bytes) -> None: ...

    def complaint(self) -> str:
        """What it wrote to stderr."""

    def autopsy(self) -> Ending | None:
        """Say which limit ended it, if any. Raises `SandboxFault` if something outside did."""

    def close(self, *, idle: bool) -> None:
        """End it with every process of its own. `idle` means that it has no others."""


class Frame(NamedTuple):
    kind: int
    number: int = 0
    payload: bytes = b""


def encode(value: object) -> bytes:
    """In version 2 of marshal's format, which every Python 3 reads without a slow import."""
    return marshal.dumps(value, 2)  # type: ignore[arg-type]


@cache
def _source() -> str:
    return files(__package__).joinpath("supervisor.py").read_text(encoding="utf-8")


class Channel:
    """Never blocks its caller, whatever state the supervisor is in."""

    def __init__(self, link: Link, settings: Mapping[str, object], source: str = "") -> None:
        """`source` defines the `main` that takes `settings`. The default is supervisor.py."""
        self.link = link
        self.frames: SimpleQueue[Frame] = SimpleQueue()
        self.relay = Relay(self.send)
        self.output_room = 0  # Past it output is dropped here, so that a flood fills no queue.
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        self._outbox.put(encode(f"{source or _source()}\nmain({dict(settings)!a})"))
        for work in (self._write, self._read):
            threading.Thread(target=work, name="sandbox-channel", daemon=True).start()

    def send(self, kind: int, number: int = 0, payload: bytes = b"") -> None:
        self._outbox.put(wire.HEADER.pack(kind, number, len(payload)) + payload)

    def close(self, *, idle: bool) -> None:
        self._outbox.put(None)
        self.relay.close()
        self.link.close(idle=idle)

    def _write(self) -> None:
        with suppress(OSError):  # The reader reports the loss.
            while (data := self._outbox.get()) is not None:
                self.link.write(data)

    def _read(self) -> None:
        try:
            with suppress(OSError, ValueError):
                self._read_frames()
        finally:
            self.frames.put(Frame(LOST))

    def _read_frames(self) -> None:
        inbox = bytearray()
        while data := self.link.read():
            inbox += data
            while len(inbox) >= wire.HEADER.size:
                kind, number, size = wire.HEADER.unpack_from(inbox)
                if size > wire.CHUNK:
                    return
                if len(inbox) < (end := wire.HEADER.size + size):
                    break
                self._deliver(Frame(kind, number, bytes(inbox[wire.HEADER.size : end])))
                del inbox[:end]

    def _deliver(self, frame: Frame) -> None:
        if frame.kind in (wire.CONNECTED, wire.DATA, wire.TAKEN):
            self.relay.receive(*frame)
        elif frame.kind not in (wire.STDOUT, wire.STDERR):
            self.frames.put(frame)
        elif self.output_room >= 0:
            self.output_room -= len(frame.payload)
            self.frames.put(frame)
