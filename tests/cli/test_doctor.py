from support.cli import redhand


def rows(result):
    return {
        line[6:25].strip(): (line[:6].strip(), line[25:]) for line in result.stdout.splitlines()
    }


def test_missing_parts_are_advice(tmp_path):
    found = rows(redhand("doctor", cwd=tmp_path, env={"DOCKER_HOST": f"unix://{tmp_path}/none"}))
    assert found["sandbox docker"][0] == "no"
    assert found["sandbox local"][0] == "ok"
    assert found["agent claude-code"][0] == "no"
    assert "claude setup-token" in found["agent claude-code"][1]
    assert "OPENAI_API_KEY" in found["agent codex"][1]


def test_it_names_the_credential_and_never_shows_it(tmp_path):
    result = redhand("doctor", cwd=tmp_path, env={"CLAUDE_CODE_OAUTH_TOKEN": "dummy-secret-token"})
    verdict, detail = rows(result)["agent claude-code"]
    assert verdict == "ok"
    assert "CLAUDE_CODE_OAUTH_TOKEN" in detail
    assert "dummy-secret-token" not in result.stdout + result.stderr


def test_a_broken_configuration_is_a_fault(tmp_path):
    (tmp_path / "redhand.toml").write_text("[profiles.mine]\nagnet = 'codex'\n")
    verdict, detail = rows(redhand("doctor", cwd=tmp_path, status=2))["redhand.toml"]
    assert verdict == "FAULT"
    assert "Did you mean 'agent'?" in detail
