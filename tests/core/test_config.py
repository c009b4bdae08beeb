import pytest

from redhand.config import load_config
from redhand.errors import RedhandError

PROFILE = """
[profiles.with-rules]
agent = "claude-code"
model = "some-model"
args = ["--effort", "low"]
files = { "CLAUDE.md" = "my rules/règles.md" }
"""


def write(folder, text, *, encoding="utf-8", newline="\n"):
    (folder / "my rules").mkdir(exist_ok=True)
    (folder / "my rules/règles.md").write_text("Jamais de déni.\n", encoding, newline=newline)
    (folder / "redhand.toml").write_text(text, encoding, newline=newline)
    return folder / "redhand.toml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_profile_loads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    config = load_config(write(tmp_path, PROFILE, encoding=encoding, newline=newline))
    profile = config.profile("with-rules")
    assert (profile.adapter, profile.model) == ("claude-code", "some-model")
    assert profile.args == ("--effort", "low")
    assert profile.files == {"CLAUDE.md": "Jamais de déni.\n"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PROFILE.replace("agent =", "agnet ="), "with-rules.agnet. Did you mean 'agent'"),
        (PROFILE.replace("[profiles", "[profile"), "Did you mean 'profiles'"),
        (PROFILE.replace('["--effort", "low"]', '"--effort"'), "with-rules.args: .* list"),
        (PROFILE + "model =", "not valid TOML"),
        (PROFILE.replace('"CLAUDE.md"', '"../CLAUDE.md"'), "no path inside the workspace"),
        (PROFILE.replace('"CLAUDE.md"', '".git/config"'), "no path inside the workspace"),
        (PROFILE.replace("règles", "absent"), "cannot read 'my rules/absent.md'"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(tmp_path, text, message):
    with pytest.raises(RedhandError, match=f"redhand.toml.*{message}"):
        load_config(write(tmp_path, text)).profile("with-rules")


def test_utf_16_is_refused_with_the_remedy(tmp_path):
    with pytest.raises(RedhandError, match="Save it as UTF-8"):
        load_config(write(tmp_path, PROFILE, encoding="utf-16"))
