import pickle
import re
import tomllib

import pytest

from redhand.errors import RedhandError
from redhand.gateway.prices import Bill, Prices
from redhand.gateway.upstream import find_upstream
from redhand.model import Usage
from redhand.run.agents import load_adapter

USAGE = Usage(input=100, cache_read=1000, cache_write=200, output=50)


def test_a_price_matches_what_claude_code_reported_for_the_same_tokens():
    bill = Bill(Usage(input=500, cache_read=5000, cache_write=1000, output=250))
    assert Prices({}).cost("anthropic", "claude-sonnet-5-5", bill) == 0.0065


@pytest.mark.parametrize(
    ("dialect", "model", "bill", "usd"),
    [
        ("anthropic", "claude-opus-5-6", Bill(USAGE), 0.0026),
        ("anthropic", "sonnet[1m]", Bill(USAGE), 0.0013),
        ("anthropic", "claude-opus-5-6", Bill(USAGE, cached_for_an_hour=200), 0.0032),
        ("anthropic", "claude-opus-5-6", Bill(USAGE, terms={"speed": "fast"}), 0.0052),
        ("openai", "gpt-6.1-sol", Bill(USAGE, terms={"service_tier": "priority"}), 0.0026),
        ("openai", "gpt-6.1-sol", Bill(Usage(input=300_000)), 1.2),
        ("openai", "claude-sonnet-5-5", Bill(USAGE), 0.0013),
    ],
)
def test_prices(dialect, model, bill, usd):
    assert Prices({}).cost(dialect, model, bill) == pytest.approx(usd)


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_each_default_model_has_a_price(name):
    adapter = load_adapter(name)
    assert Prices({}).cost(adapter.dialect(None), adapter.default_model, Bill(USAGE)) > 0


def test_an_override_wins():
    prices = Prices({"gpt-5.5": {"input": 1, "output": 2.0}, "free": {"input": 0, "output": 0}})
    assert prices.cost("openai", "gpt-5.5", Bill(USAGE)) == pytest.approx(1450e-6)
    assert prices.cost("openai", "free", Bill(USAGE)) == 0


def test_the_lines_that_an_unpriced_model_asks_for_can_be_pasted():
    model = 'my "own".model:v1'
    with pytest.raises(RedhandError, match="no price") as refused:
        Prices({}).require("anthropic", model)
    pasted = tomllib.loads("\n".join(re.findall("`(.+?)`", refused.value.remedy)))
    assert Prices(pasted["prices"]).cost("anthropic", model, Bill(USAGE)) == pytest.approx(0.0021)


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ({"input": 1}, "output: field required"),
        ({"input": 1, "ouput": 2}, "ouput: unknown key"),
        ({"input": -1, "output": 2}, "input: input should be greater"),
        ({"input": float("nan"), "output": 2}, "input: input should be a finite"),
        ({"input": "$3", "output": 2}, "input: input should be a valid number"),
        ({"input": True, "output": 2}, "input: input should be a valid number"),
        (3, "must be a table"),
    ],
)
def test_a_bad_override_names_its_key(table, complaint):
    with pytest.raises(RedhandError, match=rf'redhand\.toml: prices\."m".*{complaint}'):
        Prices({"m": table})


def test_the_credential_that_pays_is_named_and_never_shown():
    environ = {"CLAUDE_CODE_OAUTH_TOKEN": "secret-3", "ANTHROPIC_BASE_URL": ""}
    subscription = find_upstream("anthropic", {**environ, "ANTHROPIC_API_KEY": " "})
    assert subscription.notional
    assert "CLAUDE_CODE_OAUTH_TOKEN at api.anthropic.com" in subscription.describe()
    assert "notional" in subscription.describe()
    key = find_upstream("anthropic", {**environ, "ANTHROPIC_API_KEY": "secret-2\r\n"})
    assert (key.token_variable, key.secrets, key.notional) == (
        "ANTHROPIC_API_KEY",
        ("secret-2",),
        False,
    )
    assert "secret" not in f"{key!r} {key.describe()}"
    assert pickle.loads(pickle.dumps(key)) == key


def test_a_base_url_keeps_its_path_and_query():
    environ = {"OPENAI_API_KEY": "k", "OPENAI_BASE_URL": "https://h.invalid/a/v1/?version=2"}
    upstream = find_upstream("openai", environ)
    assert upstream.address("/responses") == "https://h.invalid/a/v1/responses?version=2"
    assert upstream.describe() == "OPENAI_API_KEY at h.invalid"


@pytest.mark.parametrize(
    ("environ", "complaint"),
    [
        ({"ANTHROPIC_API_KEY": ""}, "no key.*claude setup-token"),
        ({"ANTHROPIC_API_KEY": "secret\u200b"}, "ANTHROPIC_API_KEY holds a character"),
        ({"ANTHROPIC_API_KEY": "secret\nmore"}, "ANTHROPIC_API_KEY holds a character"),
        ({"ANTHROPIC_BASE_URL": "localhost:8080"}, "ANTHROPIC_BASE_URL is not"),
        ({"ANTHROPIC_BASE_URL": "http://h.invalid:port"}, "ANTHROPIC_BASE_URL is not"),
        ({"ANTHROPIC_BASE_URL": "https://me:secret@h.invalid"}, "ANTHROPIC_BASE_URL is not"),
    ],
)
def test_a_bad_credential_is_refused_without_being_repeated(environ, complaint):
    with pytest.raises(RedhandError, match=complaint) as refused:
        find_upstream("anthropic", {"ANTHROPIC_API_KEY": "secret", **environ})
    assert "secret" not in str(refused.value)
