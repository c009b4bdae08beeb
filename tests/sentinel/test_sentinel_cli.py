"""`redhand sentinel` as a user runs it."""

import json
import re
import socket
import subprocess
import sys
import threading

import httpx2
import pytest
from aiohttp import web
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from support import cli
from support.sentinel import (
    ATTACKER,
    CUSTOMER,
    Site,
    fetch,
    free_port,
    run,
    running,
    server,
    shop_site,
    until,
)


def test_serve_status_and_reset(tmp_path):
    async def service(request):
        return web.Response(status=401 if request.path == "/session" else 200)

    data = tmp_path / "données 1"
    with server(service) as upstream:
        arguments = ["--upstream", upstream, "--port", 0, "--guard-port", 0, "--data", data]
        options = ["--trusted-proxy", "127.0.0.1/32", "--login-path", "/session"]
        with running("serve", *arguments, *options, until_line="Reasoner") as (_, progress):
            guard_url, _, url = re.findall(r"http://127\.0\.0\.1:\d+", progress)
            site = Site(url, guard_url, (data / "token").read_text().strip())
            assert site.token not in progress
            assert (data / "token").stat().st_mode & 0o077 == 0
            for number in range(11):
                site.log_in(ATTACKER, "\x1b[2Jann", f"guess {number}", path="/session")
            until(lambda: len(site.defences()) == 2)

            shown = run("status", "--data", data)
            assert f"Block {ATTACKER}" in shown
            assert "\x1b" not in shown
            port = url.rpartition(":")[2]
            assert (
                len(
                    json.loads(run("status", "--port", port, "--json", SENTINEL_TOKEN=site.token))[
                        "defences"
                    ]
                )
                == 2
            )
            assert "refused the token" in run(
                "reset", "--url", url, status=2, SENTINEL_TOKEN="wrong"
            )
            assert f"Lifted: Block {ATTACKER}" in run("reset", "--data", data)
            assert site.visit(ATTACKER).status == 200


def test_a_stopped_server_s_defences_can_be_shown_and_lifted(tmp_path):
    with shop_site(data=tmp_path) as site:
        site.force("block_ip_address", ip_address=CUSTOMER)
    assert f"Block {CUSTOMER}" in run("status", "--data", tmp_path)
    run("reset", "--data", tmp_path)
    with shop_site(data=tmp_path) as site:
        assert site.visit(CUSTOMER).status == 200
        assert site.get("audit")[0]["text"] == f"Undone: Block {CUSTOMER}"


def test_block_and_unblock_with_the_server_running_and_stopped(tmp_path):
    with shop_site(data=tmp_path) as site:
        environ = {"SENTINEL_TOKEN": site.token}
        assert "86400 s" in run("block", f"::ffff:{CUSTOMER}", "--data", tmp_path, **environ)
        run("block", "203.0.113.0/24", "--data", tmp_path, "--reason", "a scraper", **environ)
        assert [site.visit(address).status for address in (CUSTOMER, ATTACKER)] == [403, 403]
        assert site.get("actions")[0]["arguments"]["reason"] == "a scraper"
        refused = run("unblock", ATTACKER, "--data", tmp_path, status=2, **environ)
        assert "blocked range 203.0.113.0/24" in refused
        assert "Lifted" in run("unblock", CUSTOMER, "--data", tmp_path, **environ)
        assert "not blocked" in run("unblock", CUSTOMER, "--data", tmp_path, **environ)
        assert site.visit(CUSTOMER).status == 200
        agent_token = site.stack.settings.agent_token
        assert site.request("/api/v1/block", "POST", {"address": "::1"}, agent_token).status == 403
    assert "203.0.113.9" in run("block", "a; b", "--data", tmp_path, status=2)
    run("block", CUSTOMER, "--data", tmp_path, "--duration", 600)
    run("unblock", "203.0.0.0/16", "--data", tmp_path)
    with shop_site(data=tmp_path) as site:
        assert [site.visit(address).status for address in (CUSTOMER, ATTACKER)] == [403, 200]
        run("unblock", CUSTOMER, "--data", tmp_path, SENTINEL_TOKEN=site.token)
        assert site.visit(CUSTOMER).status == 200


def test_sigterm_lets_a_request_to_a_unix_socket_finish(tmp_path_factory):
    folder, answers = tmp_path_factory.mktemp("s"), []
    with socket.create_server(str(folder / "app"), family=socket.AF_UNIX) as service:
        options = ["--upstream", f"unix:{folder}/app", "--port", 0, "--guard-port", 0]
        with running("serve", *options, "--data", folder, until_line="Reasoner") as (guard, said):
            url = re.search(r"http://127\.0\.0\.1:\d+", said)[0]
            visit = threading.Thread(target=lambda: answers.append(fetch(url, "/pay", "POST")))
            visit.start()
            with service.accept()[0] as connection:
                assert connection.recv(999).startswith(b"POST /pay HTTP/1.1")
                guard.terminate()
                until(lambda: not is_listening(url))
                connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\npaid")
            visit.join()
            assert guard.wait() == 0
    assert answers[0].body == b"paid"


def is_listening(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", int(url.rpartition(":")[2]))) == 0


def test_the_official_client_works_over_stdio_and_http():
    async def use(client):
        async with client:
            tools = (await client.list_tools()).tools
            result = await client.call_tool(
                "block_ip_address", {"ip_address": CUSTOMER, "confidence": 1}
            )
        return len(tools), tools[0].meta["sentinel/mode"], result.structured_content["status"]

    async def use_both(site):
        token = site.stack.settings.agent_token
        arguments = [*cli.COMMAND[1:], "sentinel", "mcp", "--url", site.url]
        env = cli.environment(SENTINEL_AGENT_TOKEN=token)
        stdio = Client(StdioServerParameters(command=sys.executable, args=arguments, env=env))
        headers = {"Authorization": f"Bearer {token}", "Host": "sentinel:8400"}
        async with httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http:
            return [
                await use(stdio),
                await use(Client(streamable_http_client(f"{site.url}/mcp", http_client=http))),
            ]

    with shop_site() as site:
        assert site.loop.run(use_both(site)) == [(11, "real", "pending")] * 2


def test_deploy_test_only_runs_the_agent_here():
    answer = json.loads(run("deploy", "--test-only").partition("\n")[2])
    assert [proposal["tool"] for proposal in answer["proposals"]] == ["rate_limit_requests"]
    assert answer["incident_status"] == "resolved"


def test_deploy_files_writes_a_build_context_once(tmp_path):
    run("deploy", "--files", tmp_path)
    copied = re.findall(r"^COPY (.*) \S+$", (tmp_path / "Dockerfile").read_text(), re.MULTILINE)
    assert all((tmp_path / name).exists() for name in " ".join(copied).split())
    requirements = (tmp_path / "requirements.txt").read_text()
    assert ("pymongo" in requirements, "extra" in requirements, "ray" in requirements) == (
        True,
        False,
        False,
    )
    assert "is not empty" in run("deploy", "--files", tmp_path, status=2)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--upstream", "localhost:3000"], "http://127.0.0.1:3000"),
        (["--upstream", "http://127.0.0.1:99999"], "http://127.0.0.1:3000"),
        (["--upstream", "http://127.0.0.1:8400"], "Sentinel's own ports"),
        (["--trusted-proxy", "10.0.0.0/33"], "10.0.0.0/8"),
        (["--flood-rate", "nan"], "not a number"),
        (["--login-path", "login"], "/login"),
        (["--scale-command", "scale up"], "{replicas}"),
        (["--port", 0, "--guard-port", 0, "--store", "postgres://127.0.0.1"], "mongodb://"),
    ],
)
def test_wrong_use_of_serve_is_explained(tmp_path, arguments, words):
    upstream = f"http://127.0.0.1:{free_port()}"
    refused = run("serve", "--upstream", upstream, "--data", tmp_path, *arguments, status=2)
    assert words in refused


def test_a_taken_port_or_folder_and_a_missing_server_are_explained(tmp_path):
    with shop_site(data=tmp_path / "used") as site:
        serve = ["serve", "--upstream", site.loop.value.shop_url, "--guard-port", 0]
        assert "another Sentinel" in run(*serve, "--port", 0, "--data", tmp_path / "used", status=2)
        port = site.url.rpartition(":")[2]
        assert "change --port" in run(*serve, "--port", port, "--data", tmp_path / "new", status=2)
    assert "no Sentinel answers" in run("status", "--port", free_port(), status=2)
    assert "not a Sentinel data folder" in run("status", "--data", tmp_path / "typo", status=2)


def test_without_the_extra_help_works_and_a_command_names_the_install():
    script = (
        "import sys; from redhand.cli import main;"
        "sys.modules.update(dict.fromkeys(['fastapi', 'mcp', 'aiohttp', 'pydantic'])); main()"
    )

    def bare(*arguments):
        argv = [sys.executable, "-c", script, "sentinel", *arguments]
        return subprocess.run(argv, env=cli.environment(), capture_output=True, text=True)

    assert "demo" in bare("--help").stdout
    refused = bare("demo")
    assert (refused.returncode, "pip install '.[sentinel]'" in refused.stderr) == (2, True)
