"""The `Sandbox` of every bundled back end. They differ only in how they start a supervisor."""

import math
import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty
from threading import Event
from typing import Literal

from redhand.errors import SandboxFault
from redhand.model import Limits
from redhand.sandbox import supervisor as wire
from redhand.sandbox.channel import LOST, Channel, Frame, Link, encode
from redhand.sandbox.contract import Ending, ExecResult
from redhand.sandbox.folders import make_accessible
from redhand.sandbox.usage import DiskWatch

_TICK_S = 0.05
_START_TIMEOUT_S = 120
_ANSWER_TIMEOUT_S = 10
_KILLED = 137


@dataclass(frozen=True)
class Layout:
    """How a back end arranges one sandbox."""

    workdir: str
    home: str
    path: str
    host_folders: Sequence[Path]  # All that it can write on the host's disk; the workspace first.
    watch: Literal["cgroup", "census"] | None  # None: it shares the host's processes.
    env: Mapping[str, str] = field(default_factory=dict)
    rlimits: Mapping[str, int] = field(default_factory=dict)
    supervisor: str = ""  # Its source, unless it is the usual one.


class _Lost(Exception):
    """The supervisor has gone or does not answer, by the doing of the code inside."""

    def __init__(self, limit: Ending | None) -> None:
        self.limit = limit


@contextmanager
def supervised(
    start: Callable[[], Link], layout: Layout, limits: Limits, idle: list[Channel] | None = None
) -> Iterator["SupervisedSandbox"]:
    """With `idle`, a supervisor is taken from that list if it has one, and is put back on exit."""
    sandbox = SupervisedSandbox(start, layout, limits)
    try:
        with suppress(IndexError):
            sandbox.adopt((idle or []).pop(0))
        sandbox.connect()
        yield sandbox
    finally:
        sandbox.close(idle)
        make_accessible(layout.host_folders[0])


class SupervisedSandbox:
    """A supervisor that the code inside brings down is replaced when it is next needed."""

    def __init__(self, start: Callable[[], Link], layout: Layout, limits: Limits) -> None:
        self.workdir = layout.workdir
        self.home = layout.home
        self._start = start
        self._layout = layout
        self._limits = limits
        self._disk = DiskWatch(layout.host_folders, limits.workspace_mb)
        self._channel: Channel | None = None
        self._fault: SandboxFault | None = None
        self._ports: dict[int, int] = {}
        self._commands = 0
        self._output: dict[int, bytearray] = {}  # Of the running command, by kind of frame.
        self._breach: Ending | None = None  # Met between commands; it ends the next one.

    def exec(
        self,
        argv: Sequence[str],
        *,
        env: Mapping[str, str] | None = None,
        stdin: bytes = b"",
        timeout: float | None = None,
        cancel: Event | None = None,
    ) -> ExecResult:
        if cancel is not None and cancel.is_set():
            self.stop_processes()
            return ExecResult(Ending.CANCELLED, None, b"", b"")
        channel = self.connect()
        limit = self._limits.output_mb << 20
        channel.output_room = 2 * limit
        self._commands += 1
        command: wire.Command = {
            "argv": [*map(os.fsencode, argv)],
            "env": self._environment(env or {}),
            "stdin": stdin,
            "workdir": self.workdir,
            "rlimits": self._rlimits(),
        }
        channel.send(wire.RUN, self._commands, encode(command))
        self._output = {wire.STDOUT: bytearray(), wire.STDERR: bytearray()}
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        try:
            end = self._follow(channel, deadline, cancel or Event())
        except _Lost as lost:
            end = lost.limit or _KILLED
        if isinstance(end, Ending):
            self.stop_processes()  # This brings in the last of the output.
        stdout, stderr = (bytes(self._output.pop(kind)[:limit]) for kind in list(self._output))
        if isinstance(end, int):
            return ExecResult(Ending.EXITED, end, stdout, stderr)
        return ExecResult(end, None, stdout, stderr)

    def expose(self, port: int) -> int:
        if self._layout.watch is None:
            return port
        if port not in self._ports:
            try:
                self._ports[port] = self._listen(self.connect(), port)
            except _Lost:
                self._ports[port] = self._listen(self.connect(), port)
        return self._ports[port]

    def stop_processes(self) -> None:
        if self._fault is not None:
            raise self._fault
        if self._channel is not None:
            self._channel.send(wire.STOP)
            with suppress(_Lost):
                self._await(self._channel, wire.STOPPED, _ANSWER_TIMEOUT_S)
            if self._layout.watch is None and sys.platform != "linux":
                self._disconnect(idle=False)  # With no subreaper, only the back end can find them.
        self._breach = None

    def connect(self) -> Channel:
        if self._fault is not None:
            raise self._fault
        if self._channel is None:
            channel = Channel(self._start(), self._settings(), self._layout.supervisor)
            self._channel = channel
            try:
                self._await(channel, wire.READY, _START_TIMEOUT_S)
                for port in self._ports:
                    self._listen(channel, port)
            except _Lost as lost:
                reason = lost.limit or channel.link.complaint() or "it gave no reason"
                raise SandboxFault(f"the sandbox did not start: {reason}") from None
            return channel
        return self._channel

    def adopt(self, channel: Channel) -> None:
        self._channel = channel
        self.stop_processes()  # This drops a supervisor that died while it was idle.

    def close(self, idle: list[Channel] | None) -> None:
        with suppress(SandboxFault):  # The work is done, and the processes have gone either way.
            self.stop_processes()
        if idle is not None and self._channel is not None:
            idle.append(self._channel)
            self._channel = None
        self._disconnect(idle=True)

    def _follow(self, channel: Channel, deadline: float, cancel: Event) -> Ending | int:
        """Wait until the command gives an exit code, or there is cause to end it."""
        while self._breach is None:
            frame = self._next(channel, min(_TICK_S, deadline - time.monotonic()))
            if frame is not None and frame[:2] == (wire.EXITED, self._commands):
                return Ending.WORKSPACE_LIMIT if self._disk.count() else int(frame.payload)
            if max(map(len, self._output.values())) > self._limits.output_mb << 20:
                return Ending.OUTPUT_LIMIT
            if cancel.is_set():
                return Ending.CANCELLED
            if time.monotonic() >= deadline:
                return Ending.TIMED_OUT
            if self._disk.glance():
                return Ending.WORKSPACE_LIMIT
        return self._breach

    def _next(self, channel: Channel, timeout: float) -> Frame | None:
        try:
            frame = channel.frames.get(timeout=max(timeout, 0))
        except Empty:
            return None
        if frame.kind in self._output and frame.number == self._commands:
            self._output[frame.kind] += frame.payload
        elif frame.kind == wire.BREACH:
            memory = frame.payload == wire.MEMORY
            self._breach = Ending.MEMORY_LIMIT if memory else Ending.PROCESS_LIMIT
        elif frame.kind == LOST:
            try:
                raise _Lost(channel.link.autopsy())
            except SandboxFault as fault:
                self._fault = fault
                raise
            finally:
                self._disconnect(idle=False)
        return frame

    def _await(self, channel: Channel, kind: int, timeout: float) -> Frame:
        deadline = time.monotonic() + timeout
        while (left := deadline - time.monotonic()) > 0:
            if (frame := self._next(channel, left)) is not None and frame.kind == kind:
                return frame
        self._disconnect(idle=False)
        raise _Lost(None)

    def _listen(self, channel: Channel, port: int) -> int:
        channel.relay.ports.add(port)
        channel.send(wire.LISTEN, port)
        return self._await(channel, wire.LISTENING, _ANSWER_TIMEOUT_S).number

    def _disconnect(self, *, idle: bool) -> None:
        channel, self._channel = self._channel, None
        if channel is not None:
            channel.close(idle=idle)

    def _environment(self, extra: Mapping[str, str]) -> dict[bytes, bytes]:
        basics = {"LANG": "C.UTF-8", "USER": "agent", "LOGNAME": "agent"}
        places = {"HOME": self.home, "PATH": self._layout.path, "PWD": self.workdir}
        merged = {**basics, **self._layout.env, **places, **extra}
        return {os.fsencode(name): os.fsencode(value) for name, value in merged.items()}

    def _rlimits(self) -> dict[str, int]:
        # One block past the limit, so that a single endless file is seen to have breached it.
        largest_file = (self._limits.workspace_mb << 20) + 4096
        return {"RLIMIT_CORE": 0, "RLIMIT_FSIZE": largest_file, **self._layout.rlimits}

    def _settings(self) -> dict[str, object]:
        return {
            "alone": self._layout.watch is not None,
            "linux": sys.platform == "linux",
            "watch": self._layout.watch,
            "processes": self._limits.processes,
            "memory_kb": self._limits.memory_mb << 10,
        }
