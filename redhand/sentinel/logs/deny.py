"""The file of `deny` lines that nginx includes, and the command that makes nginx read it."""

import json
import os
import re
import signal
import subprocess
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from ipaddress import IPv4Network, ip_network
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from redhand.errors import RedhandError
from redhand.files import write_atomically
from redhand.sentinel.addresses import is_one_client, parse_network
from redhand.sentinel.records import Defence, DefenceKind
from redhand.sentinel.settings import Network
from redhand.text import decode, one_line

RELOAD_TIMEOUT_S = 20

_STATE_FILE = "deny.json"
_ACCESS_RULES = re.compile(r"\s*((allow|deny)\s+[^\s;]+\s*;\s*)*(#.*)?")
_BROADCAST = IPv4Network("255.255.255.255")  # nginx rejects it, and then would not start.


def can_deny(defence: Defence) -> bool:
    return defence.kind is DefenceKind.BLOCK and defence.user_agent is None and not defence.path


def deny_lines(defences: Iterable[Defence], spared: Iterable[Network]) -> list[str]:
    """Each line is made from an address's number, so no text can pass into it."""
    lines = set()
    for defence in filter(can_deny, defences):
        named = parse_network(defence.target)
        network = type(named)((int(named.network_address), named.prefixlen))
        for part in _without(network, [_BROADCAST, *(() if is_one_client(network) else spared)]):
            lines.add(f"deny {part.network_address if part.num_addresses == 1 else part};")
    return sorted(lines)


def _without(network: Any, holes: list[Network]) -> Iterator[Network]:
    hole: Any = next((hole for hole in holes if hole.overlaps(network)), None)
    if hole is None:
        yield network
    elif not network.subnet_of(hole):
        for part in network.address_exclude(hole):
            yield from _without(part, holes)


@dataclass
class DenyFile:
    """Lines that somebody else put in the file stay. The data folder records which are ours."""

    path: Path
    reload_command: str
    data: Path
    spared: list[Network]
    directory: Path  # Where the command runs.
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @classmethod
    def last_used(cls, data: Path) -> "DenyFile | None":
        """That of the `watch` which last ran on `data`."""
        if not (state := _read_state(data)):
            return None
        if (data / _STATE_FILE).stat().st_uid != os.geteuid():
            raise RedhandError(
                f"{data} contains another user's reload command", "Run this as the folder's owner."
            )
        spared = [ip_network(text) for text in state["spared"]]
        return cls(Path(state["path"]), state["command"], data, spared, Path(state["directory"]))

    def apply(self, lines: list[str]) -> None:
        with self._lock:
            self.write(lines)
            self._reload()

    def write(self, lines: list[str]) -> None:
        try:
            state = _read_state(self.data)
            ours = set(state["lines"]) if state.get("path") == str(self.path) else set()
            others = [line for line in self._read() if line not in ours]
            lines = sorted(set(lines).difference(others))
            # In this order, a crash cannot leave a line of ours looking like somebody else's.
            self._record(sorted(ours.union(lines)))
            mode = self.path.stat().st_mode if self.path.exists() else 0o644
            write_atomically(self.path, (f"{line}\n" for line in (*others, *lines)), sync=True)
            self.path.chmod(mode)
            self._record(lines)
        except OSError as error:
            raise RedhandError(
                f"cannot write {self.path}: {error.strerror}",
                "Sentinel replaces the file, so it must be allowed to write in its folder.",
            ) from error

    def _reload(self) -> None:
        with TemporaryFile() as output:  # A pipe would stay open in a server that is restarted.
            process = subprocess.Popen(
                self.reload_command,
                shell=True,
                cwd=self.directory if self.directory.is_dir() else "/",
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            try:
                process.wait(RELOAD_TIMEOUT_S)
                fault = f"exited {process.returncode}"
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                fault = f"took over {RELOAD_TIMEOUT_S} s"
            if process.wait():
                output.seek(0)
                said = one_line(decode(output.read(300)).strip())
                raise RedhandError(
                    f"the reload command {fault}{f' ({said})' if said else ''}",
                    "Until it works, nginx does not see changes to the deny file.",
                )

    def _read(self) -> list[str]:
        text = self.path.read_text("utf-8-sig", "replace") if self.path.exists() else ""
        lines = [line for line in text.splitlines() if line.strip()]
        if not all(map(_ACCESS_RULES.fullmatch, lines)):
            raise RedhandError(
                f"{self.path} contains more than `deny` and `allow` lines",
                "Give --deny-file a file of its own, and include that in nginx's configuration.",
            )
        return lines

    def _record(self, lines: list[str]) -> None:
        state = {
            "path": str(self.path),
            "command": self.reload_command,
            "directory": str(self.directory),
            "spared": [str(network) for network in self.spared],
            "lines": lines,
        }
        write_atomically(self.data / _STATE_FILE, [json.dumps(state)])


def _read_state(data: Path) -> dict[str, Any]:
    path = data / _STATE_FILE
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (ValueError, TypeError) as error:
        raise RedhandError(
            f"{path} is damaged", "Delete it, and remove Sentinel's lines from the deny file."
        ) from error
