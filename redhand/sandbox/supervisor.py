"""Runs inside a sandbox: starts commands, relays connections and ends processes for the host.

The host sends this source to whatever `python3` the sandbox has, so it keeps to Python 3.7 and to
modules that load in a millisecond or two. It has one thread, since a fork bomb leaves it no more.
In Docker and bwrap it is process 1, to which the kernel delivers no signal sent from inside.
"""

from __future__ import annotations

import _socket
import marshal
import os
import resource
import select
import struct
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from collections.abc import Callable
    from typing import Any, TypedDict

    class Command(TypedDict):
        argv: list[bytes]
        env: dict[bytes, bytes]
        stdin: bytes
        workdir: str
        rlimits: dict[str, int]

else:
    import _signal as signal

HEADER = struct.Struct(">BII")  # Kind, the number of a command or connection, payload size.
CHUNK = 1 << 20  # Also the most that a pipe can hold, so one read drains it.

RUN, STOP, LISTEN = 1, 2, 3  # From the host.
READY, STDOUT, STDERR, EXITED, BREACH, STOPPED, LISTENING, CONNECTED = range(4, 12)  # To it.
# Both ways. A connection has one DATA in flight until it is TAKEN, which bounds what either side
# holds. An empty DATA ends that direction. Only the host sends CLOSE.
DATA, TAKEN, CLOSE = 12, 13, 14

MEMORY, PROCESSES = b"memory limit", b"process limit"
MAX_CONNECTIONS = 128
WATCH_INTERVAL_S = 0.05

PR_SET_DUMPABLE, PR_SET_SECCOMP, PR_SET_CHILD_SUBREAPER = 4, 22, 36
CGROUP_COUNTERS = (  # Version 2, then version 1.
    ("memory.events", b"oom_kill", MEMORY),
    ("memory/memory.oom_control", b"oom_kill", MEMORY),
    ("pids.events", b"max", PROCESSES),
    ("pids/pids.events", b"max", PROCESSES),
)


def send(kind: int, number: int = 0, payload: bytes = b"") -> None:
    frame = HEADER.pack(kind, number, len(payload)) + payload
    while frame:
        frame = frame[os.write(1, frame) :]


def attempt(call: Callable[..., Any], *arguments: object) -> Any:
    """None if the system refuses, as it does when a process or a peer has just gone."""
    try:
        return call(*arguments)
    except OSError:
        return None


def read_file(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()


def read_numbers(path: str, *names: bytes) -> list[int]:
    rows = (row.split() for row in (attempt(read_file, path) or b"").split(b"\n"))
    found = {row[0]: row[1] for row in rows if len(row) > 1}
    return [int(found.get(name, 0)) for name in names]


def prctl(*arguments: object) -> None:
    if sys.platform == "linux":
        try:
            import ctypes
        except ImportError:  # Minimal images leave it out.
            return
        ctypes.CDLL(None).prctl(*arguments, 0, 0, 0)


def forbid_limiting_process_1() -> None:
    """With `prlimit`, a command could have the kernel kill us, which looks like an outside kill."""
    load, mask, jump_if, give = 0x20, 0x54, 0x15, 0x06
    prlimit = (302, 340) if os.uname().machine == "x86_64" else (261, 369)  # 64-bit, 32-bit.
    program = (
        (load, 0, 0, 16),  # The first argument.
        (jump_if, 0, 4, 1),
        (load, 0, 0, 0),  # The system call's number.
        (mask, 0, 0, 0xFFFF),
        (jump_if, 2, 0, prlimit[0]),
        (jump_if, 1, 0, prlimit[1]),
        (give, 0, 0, 0x7FFF0000),  # Allow.
        (give, 0, 0, 0x00050001),  # EPERM.
    )
    import array

    code = array.array("B", b"".join(struct.pack("HBBI", *row) for row in program))
    prctl(PR_SET_SECCOMP, 2, struct.pack("HP", len(program), code.buffer_info()[0]))


class Watch:
    """Notices a breached limit: from the cgroup's counters, or else by counting for itself."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings
        self.counts = [0] * len(CGROUP_COUNTERS)
        self.breach()  # What the runtime did before we started is not the commands' doing.

    def breach(self) -> bytes | None:
        if self.settings["watch"] == "cgroup":
            return self.read_counters()
        return self.take_census() if self.settings["watch"] == "census" else None

    def read_counters(self) -> bytes | None:
        before = self.counts
        self.counts = [read_numbers("/sys/fs/cgroup/" + f, key)[0] for f, key, _ in CGROUP_COUNTERS]
        risen = (row[2] for i, row in enumerate(CGROUP_COUNTERS) if self.counts[i] > before[i])
        return next(risen, None)

    def take_census(self) -> bytes | None:
        pids = [name for name in os.listdir("/proc") if name.isdigit()]
        if len(pids) > self.settings["processes"]:
            return PROCESSES
        names = (b"Threads:", b"RssAnon:", b"RssShmem:")
        rows = [read_numbers(f"/proc/{pid}/status", *names) for pid in pids]
        if sum(row[0] for row in rows) > self.settings["processes"]:
            return PROCESSES
        sizes = {pid: sum(rows[i][1:]) for i, pid in enumerate(pids)}
        if sum(sizes.values()) <= self.settings["memory_kb"]:
            return None
        for pid in pids:  # Slower, but it counts once the pages that a fork shares.
            shares = read_numbers(f"/proc/{pid}/smaps_rollup", b"Pss_Anon:", b"Pss_Shmem:")
            sizes[pid] = sum(shares) or sizes[pid]
        return MEMORY if sum(sizes.values()) > self.settings["memory_kb"] else None


class Supervisor:
    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings
        self.watch = Watch(settings)
        self.inbox = bytearray()
        self.readers: dict[int, Callable[[int], None]] = {0: self.read_orders}
        self.unwritten: dict[int, memoryview] = {}
        self.listeners: dict[int, _socket.socket] = {}
        self.connections: set[int] = set()  # Numbered by their descriptors.
        self.busy = False  # Whether any process may be left to watch.
        self.command = (0, 0)  # Its number and pid.
        self.groups: list[int] = []  # Of ended commands that left processes behind.
        self.outputs: dict[int, int] = {}  # Other pipes belong to leftovers, and are discarded.

    def serve(self) -> None:
        wakeup, alarm = os.pipe()
        os.set_blocking(alarm, False)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
        self.readers[wakeup] = self.reap
        send(READY)
        watched_at = 0.0
        while True:
            self.poll()
            if self.busy and time.monotonic() - watched_at >= WATCH_INTERVAL_S:
                self.enforce()
                watched_at = time.monotonic()

    def poll(self) -> None:
        room = len(self.connections) < MAX_CONNECTIONS
        wanted = [fd for fd in self.readers if room or fd not in self.listeners]
        timeout = WATCH_INTERVAL_S if self.busy else None
        readable, writable, _ = select.select(wanted, list(self.unwritten), [], timeout)
        for fd in writable:
            self.write(fd)
        # Orders come last: they close descriptors and open others under the same numbers.
        for fd in sorted(readable, reverse=True):
            if fd in self.readers:
                self.readers[fd](fd)

    def read_orders(self, fd: int) -> None:
        data = os.read(fd, CHUNK)
        if not data:
            raise SystemExit
        self.inbox += data
        while len(self.inbox) >= HEADER.size:
            kind, number, size = HEADER.unpack_from(self.inbox)
            if len(self.inbox) < HEADER.size + size:
                return
            payload = bytes(self.inbox[HEADER.size : HEADER.size + size])
            del self.inbox[: HEADER.size + size]
            self.obey(kind, number, payload)

    def obey(self, kind: int, number: int, payload: bytes) -> None:
        if kind == RUN:
            self.run(number, marshal.loads(payload))
        elif kind == STOP:
            self.end_processes()
            self.watch.breach()  # What the dead did must not count against the next command.
            send(STOPPED)
        elif kind == LISTEN:
            self.listen(number)
        elif kind == DATA and payload:
            self.unwritten[number] = memoryview(payload)
        elif kind == DATA:
            connection = _socket.socket(fileno=number)
            attempt(connection.shutdown, _socket.SHUT_WR)
            connection.detach()
        elif kind == TAKEN:
            self.readers[number] = self.read_connection
        elif kind == CLOSE:
            self.close(number)

    def run(self, number: int, command: Command) -> None:
        (its_stdin, feed), (stdout, its_stdout), (stderr, its_stderr) = (os.pipe() for _ in "012")
        pid = attempt(os.fork)
        if pid == 0:
            self.become(command, (its_stdin, its_stdout, its_stderr))
        for fd in (its_stdin, its_stdout, its_stderr):
            os.close(fd)
        for fd in (feed, stdout, stderr):
            os.set_blocking(fd, False)
        self.unwritten[feed] = memoryview(command["stdin"])
        self.readers[stdout] = self.readers[stderr] = self.read_output
        self.outputs = {stdout: STDOUT, stderr: STDERR}
        self.command = (number, pid)
        if pid is None:
            send(BREACH, 0, PROCESSES)
        else:
            self.busy = True

    def become(self, command: Command, pipes: tuple[int, ...]) -> None:
        status, argv = 126, command["argv"]
        try:
            self.enter(command, pipes)
            for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these.
                signal.signal(number, signal.SIG_DFL)
            os.execvpe(argv[0], argv, command["env"])
        except (OSError, ValueError) as error:
            status = 127 if isinstance(error, FileNotFoundError) else status
            os.write(2, b"%s: %s\n" % (argv[0], os.fsencode(str(error.args[-1]))))
        finally:
            os._exit(status)

    def enter(self, command: Command, pipes: tuple[int, ...]) -> None:
        os.setsid()
        for target, fd in enumerate(pipes):
            os.dup2(fd, target)
        for name, wanted in command["rlimits"].items():
            hard = resource.getrlimit(getattr(resource, name))[1]
            limit = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
            resource.setrlimit(getattr(resource, name), (limit, limit))
        prctl(PR_SET_DUMPABLE, 1)
        # When memory runs out, the kernel should take a command and not the supervisor.
        attempt(lambda: os.write(os.open("/proc/self/oom_score_adj", os.O_WRONLY), b"1000"))
        os.chdir(command["workdir"])

    def read_output(self, fd: int) -> None:
        data = attempt(os.read, fd, CHUNK)
        if data == b"":
            self.close(fd)
        elif data and fd in self.outputs:
            send(self.outputs[fd], self.command[0], data)

    def write(self, fd: int) -> None:
        rest = self.unwritten.pop(fd)
        try:
            rest = rest[os.write(fd, rest) :]
        except BlockingIOError:
            pass
        except OSError:
            send(TAKEN, fd, b"broken") if fd in self.connections else self.close(fd)
            return
        if rest:
            self.unwritten[fd] = rest
        elif fd in self.connections:
            send(TAKEN, fd)
        else:
            self.close(fd)

    def close(self, fd: int) -> None:
        self.readers.pop(fd, None)
        self.unwritten.pop(fd, None)
        self.outputs.pop(fd, None)
        self.connections.discard(fd)
        os.close(fd)

    def reap(self, wakeup: int) -> None:
        os.read(wakeup, CHUNK)
        for _ in range(1000):  # Bounded, so that a fork bomb cannot keep us here.
            pid, status = attempt(os.waitpid, -1, os.WNOHANG) or (0, 0)
            if pid == 0:
                return
            if pid == self.command[1] and not self.enforce():
                if not (self.settings["alone"] or self.settings["linux"]):
                    attempt(self.remember_group, pid)
                killed = os.WIFSIGNALED(status)
                code = 128 + os.WTERMSIG(status) if killed else os.WEXITSTATUS(status)
                send(EXITED, self.finish_command(), b"%d" % code)
        os.kill(os.getpid(), signal.SIGCHLD)

    def remember_group(self, group: int) -> None:
        os.killpg(group, 0)  # Raises if it is empty, and its number may then be used again.
        self.groups.append(group)

    def finish_command(self) -> int:
        for fd in list(self.outputs):
            self.read_output(fd)
        number, self.command, self.outputs = self.command[0], (0, 0), {}
        return number

    def enforce(self) -> bool:
        limit = self.watch.breach()
        if limit:
            self.end_processes()
            send(BREACH, 0, limit)
        return bool(limit)

    def end_processes(self) -> None:
        while self.groups:
            attempt(os.killpg, self.groups.pop(), signal.SIGKILL)
        while attempt(os.waitpid, -1, os.WNOHANG) is not None:
            for target in self.targets():
                attempt(os.kill, target, signal.SIGKILL)
            attempt(os.wait)
            while (attempt(os.waitpid, -1, os.WNOHANG) or (0,))[0]:
                pass
        self.busy = False
        self.finish_command()

    def targets(self) -> list[int]:
        if self.settings["alone"]:
            return [-1]
        if not self.settings["linux"]:  # The host finds those that left the command's group.
            return [-self.command[1], self.command[1]] if self.command[1] else []
        # Orphans come to a subreaper, so killing its children until none is left ends them all.
        pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
        return [p for p in pids if read_numbers(f"/proc/{p}/status", b"PPid:") == [os.getpid()]]

    def listen(self, port: int) -> None:
        listener = _socket.socket()
        listener.setsockopt(_socket.SOL_SOCKET, _socket.SO_REUSEADDR, 1)
        attempt(listener.bind, ("127.0.0.1", port))
        if not listener.getsockname()[1]:
            listener.bind(("127.0.0.1", 0))
        listener.listen(MAX_CONNECTIONS)
        listener.setblocking(False)
        listener.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
        self.listeners[listener.fileno()] = listener
        self.readers[listener.fileno()] = lambda _: self.accept(listener, port)
        send(LISTENING, listener.getsockname()[1])

    def accept(self, listener: Any, port: int) -> None:
        accepted = attempt(listener._accept)
        if accepted:
            os.set_blocking(accepted[0], False)
            self.connections.add(accepted[0])
            self.readers[accepted[0]] = self.read_connection
            send(CONNECTED, accepted[0], b"%d" % port)

    def read_connection(self, fd: int) -> None:
        del self.readers[fd]
        send(DATA, fd, attempt(os.read, fd, CHUNK) or b"")


def main(settings: dict[str, Any], kind: type[Supervisor] = Supervisor) -> None:
    if settings["alone"]:
        assert os.getpid() == 1, "kill(-1) is safe only in a process namespace of our own"
        prctl(PR_SET_DUMPABLE, 0)  # Shuts ptrace and /proc/1 to the commands.
        forbid_limiting_process_1()
    elif settings["linux"]:
        prctl(PR_SET_CHILD_SUBREAPER, 1)
    supervisor = kind(settings)
    try:
        supervisor.serve()
    finally:
        supervisor.end_processes()
