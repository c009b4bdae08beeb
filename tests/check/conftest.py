import pytest

from support.repos import GIT_ENVIRONMENT, Repo


@pytest.fixture(autouse=True)
def no_git_configuration(monkeypatch):
    for name, value in GIT_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("GIT_INDEX_FILE", raising=False)


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "the shop")
