"""Measure Sentinel: times to detect and mitigate, false alarms, the guard's cost, and memory."""

import argparse
import ast
import asyncio
import http.client
import os
import re
import shutil
import socket
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from ipaddress import IPv4Address
from itertools import pairwise
from pathlib import Path

import aiohttp
import psutil

from redhand.sentinel.demo.attacks import Measured, attacker, customers, measure
from redhand.sentinel.demo.testbed import Sent, Testbed
from redhand.sentinel.guard.defences import write_defences
from redhand.sentinel.guard.sqli import SqlFilter
from redhand.sentinel.records import Attack, Defence, DefenceKind

PARTS = ("attacks", "text", "overhead", "memory")
SCENARIOS = (
    ("flood, 100/s", Attack.FLOOD, 100),
    ("flood, 1,000/s", Attack.FLOOD, 1000),
    ("SQL injection", Attack.SQL_INJECTION, 0),
    ("brute force", Attack.BRUTE_FORCE, 0),
)
SUSTAINED_S = 30
TARGET = "/search?q=oak+lamp&page=2"
NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
  access_log off; keepalive_requests 1000000;
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t;
  uwsgi_temp_path t; scgi_temp_path t;
  upstream service {{ server 127.0.0.1:{service}; keepalive 32; }}
  server {{ listen 127.0.0.1:{port}; location / {{ {action} }} }}
}}
"""
PROXY = 'proxy_pass http://service; proxy_http_version 1.1; proxy_set_header Connection "";'


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--clients", type=int, default=200_000, help="for the memory part")
    parser.add_argument("--text", type=Path, help="ordinary values, one a line, to test instead")
    options = parser.parse_args(argv)
    if "attacks" in options.only:
        asyncio.run(attacks(options.rounds))
    if "text" in options.only:
        false_alarms(options.text)
    if "overhead" in options.only:
        overhead()
    if "memory" in options.only:
        memory(options.clients)


async def attacks(rounds: int) -> None:
    print(f"playbook, median and worst of {rounds}; targets: detection 3 s, mitigation 2 s more")
    for name, attack, rate in SCENARIOS:
        results = [await _one_attack(attack, rate, seed) for seed in range(rounds)]
        measured = [result for result, _ in results]
        sent_rate = statistics.median(m.rate for m in measured)
        print(
            f"  {name:<15} detection {_spread([m.detected_s for m in measured])}"
            f"  mitigation {_spread([m.mitigated_s for m in measured])}  sent {sent_rate:,.0f}/s"
            f"  {_served([sent for _, log in results for sent in log])} until verified"
        )
    async with Testbed() as bed:
        flood = attacker(Attack.FLOOD, "203.0.113.1", SUSTAINED_S, 1000)
        ordinary, _ = await asyncio.gather(bed.play(customers(SUSTAINED_S)), bed.play(flood))
    print(f"  over a {SUSTAINED_S} s flood at 1,000/s: {_served(ordinary)}; target 99%")


async def _one_attack(attack: Attack, rate: float, seed: int) -> tuple[Measured, list[Sent]]:
    ordinary: list[Sent] = []
    async with Testbed() as bed:
        browsing = asyncio.create_task(bed.play(customers(60, seed), ordinary))
        measured = await measure(bed, attack, "203.0.113.1", rate)
        browsing.cancel()
        await asyncio.wait([browsing])
    return measured, ordinary


def _spread(seconds: list[float | None]) -> str:
    known = [value for value in seconds if value is not None]
    if len(known) < len(seconds):
        return f"MISSED in {len(seconds) - len(known)}"
    return f"{statistics.median(known):.2f} s, {max(known):.2f} s"


def _served(log: list[Sent]) -> str:
    served = sum(sent.served for sent in log)
    return f"ordinary served {served}/{len(log)} ({served / len(log):.1%})"


def false_alarms(path: Path | None) -> None:
    sql_filter = SqlFilter()
    if sql_filter.unavailable:
        sys.exit(sql_filter.unavailable)
    values = set(path.read_text("utf-8-sig").splitlines() if path else _library_sentences())
    flagged = sorted(value for value in values if sql_filter.find([("q", value)]))
    source = path or "Python's docstrings, a hard case full of quoted symbols and code"
    print(
        f"false alarms on {source}: {len(flagged)} of {len(values):,} different values "
        f"({len(flagged) / len(values):.3%}); target 0.05% on ordinary text, given by --text"
    )
    for value in flagged[:5]:
        print(f"  {value[:100]!r}")


def _library_sentences() -> Iterator[str]:
    """The one body of English that every machine has."""
    library = Path(sysconfig.get_path("stdlib"))
    for path in library.rglob("*.py"):
        if not {"site-packages", "test", "tests"}.isdisjoint(path.relative_to(library).parts):
            continue
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
                text = " ".join((ast.get_docstring(node) or "").split())
                yield from filter(None, re.split(r"(?<=[.?!]) ", text))


@contextmanager
def _servers(*flags: str, defences: Sequence[Defence] = ()) -> Iterator[tuple[dict[str, int], int]]:
    """nginx as the service, behind nginx and behind the guard: the ports and the guard's pid."""
    nginx = shutil.which("nginx") or sys.exit("This part needs nginx on PATH.")
    ports = dict(zip(("direct", "nginx", "guard"), _free_ports(3), strict=True))
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:

        def start(*command: str) -> int:
            process = subprocess.Popen(
                command, cwd=folder, env={"PATH": os.defpath}, stderr=subprocess.DEVNULL
            )
            stack.enter_context(process)
            stack.callback(process.terminate)
            return process.pid

        for name, action in (("direct", "return 200 'ok';"), ("nginx", PROXY)):
            config = NGINX.format(service=ports["direct"], port=ports[name], action=action)
            Path(folder, name).write_text(config)
            start(nginx, "-p", folder, "-c", name)
        write_defences(Path(folder), list(defences))
        serve = f"sentinel serve --upstream http://127.0.0.1:{ports['direct']} --port 0"
        serve += f" --guard-port {ports['guard']} --data ."
        pid = start(sys.executable, "-m", "redhand", *serve.split(), *flags)
        for port in ports.values():
            _wait_for(port)
        yield ports, pid


def overhead() -> None:
    # One client at full speed is a flood, so the alarm is set out of reach.
    with _servers("--flood-rate", "1000000") as (ports, _):
        times = _time_requests(ports)
        direct = statistics.median(times.pop("direct"))
        print(f"added to a request of {direct:.2f} ms, one at a time; target 2 ms at the median")
        for name, samples in times.items():
            median, p99 = statistics.median(samples), statistics.quantiles(samples, n=100)[98]
            print(
                f"  {name:<6} median {median - direct:.2f} ms, 99th percentile "
                f"{p99 - direct:.2f} ms{_throughput(ports[name])}"
            )


def _free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        listeners = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [listener.getsockname()[1] for listener in listeners]


def _time_requests(ports: dict[str, int], count: int = 3000) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {name: [] for name in ports}
    with ExitStack() as stack:
        connections = {name: stack.enter_context(_connect(p)) for name, p in ports.items()}
        for _ in range(count):
            for name, connection in connections.items():
                start = time.perf_counter()
                connection.request("GET", TARGET)
                if connection.getresponse().read() != b"ok":
                    sys.exit(f"{name} did not pass the request on.")
                times[name].append(1000 * (time.perf_counter() - start))
    return times


def _connect(port: int) -> closing[http.client.HTTPConnection]:
    return closing(http.client.HTTPConnection("127.0.0.1", port))


def _wait_for(port: int) -> None:
    for _ in range(600):
        with suppress(ConnectionRefusedError), _connect(port) as connection:
            connection.request("GET", "/")
            connection.getresponse()
            return
        time.sleep(0.1)
    sys.exit(f"Nothing came up on port {port}.")


def _throughput(port: int) -> str:
    if not (wrk := shutil.which("wrk")):
        return ""
    command = [wrk, "-t1", "-c32", "-d5s", f"http://127.0.0.1:{port}{TARGET}"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rate = float(output.partition("Requests/sec:")[2].split()[0])
    return f"; {rate:,.0f} requests a second over 32 connections"


def memory(clients: int) -> None:
    """Each client logs in once, under a limit for everyone, which fills every table."""
    limit = Defence(id="all", kind=DefenceKind.RATE_LIMIT, rate=10, duration_s=1, expires_at=2**40)
    with _servers("--trusted-proxy", "127.0.0.1", defences=[limit]) as (ports, pid):
        print("resident memory of `redhand sentinel serve`, by distinct clients served")
        for first, end in pairwise((0, 0, clients // 10, clients // 2, clients)):
            asyncio.run(_log_in(ports["guard"], iter(range(first, end))))
            print(f"  {end:>9,}  {psutil.Process(pid).memory_info().rss / 2**20:.0f} MB")


async def _log_in(port: int, numbers: Iterator[int]) -> None:
    async def send(session: aiohttp.ClientSession) -> None:
        for number in numbers:
            text = f"{number:x>200}"
            headers = {"X-Forwarded-For": str(IPv4Address(2**24 + number)), "User-Agent": text}
            form = {"username": text, "password": "right"}
            async with session.post("/login", data=form, headers=headers) as answer:
                await answer.read()

    async with aiohttp.ClientSession(f"http://127.0.0.1:{port}", raise_for_status=True) as session:
        await asyncio.gather(*(send(session) for _ in range(16)))


if __name__ == "__main__":
    main()
