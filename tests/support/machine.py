"""Fixtures for real parts that a machine may lack. Each skips with the reason."""

import shutil
from contextlib import closing

import pytest

from redhand import plugins
from redhand.errors import SandboxUnavailable


def require_program(name):
    path = shutil.which(name)
    if path is None:
        pytest.skip(f"{name} is not on PATH")
    return path


def require_backend(name):
    backend = plugins.load("sandboxes", name, noun="sandbox")()
    try:
        backend.check()
    except SandboxUnavailable as error:
        pytest.skip(str(error))
    return backend


@pytest.fixture(scope="session")
def docker_backend():
    return require_backend("docker")


@pytest.fixture(scope="session")
def bwrap_backend():
    return require_backend("bwrap")


@pytest.fixture(scope="session")
def local_backend():
    return require_backend("local")


@pytest.fixture(scope="module")
def browser():
    """Module-scoped: Playwright keeps an event loop running, which breaks `asyncio.run`."""
    from playwright.sync_api import sync_playwright

    executable = require_program("chromium")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=executable)
        yield chromium
        chromium.close()


def containers_of(run_id, *, running_only=False):
    import docker

    label = {"label": f"redhand.run={run_id}"}
    with closing(docker.from_env().api) as api:
        return [found["Id"] for found in api.containers(all=not running_only, filters=label)]
