import json
from pathlib import Path

import pytest

from worker.settings import SettingsError, load

SCENARIOS = json.loads(Path(__file__).with_name("scenarios.json").read_text())


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario(name):
    scenario = SCENARIOS[name]
    settings = load(*(scenario.get(layer, {}) for layer in ("file", "environ", "flags")))
    assert {key: settings[key] for key in scenario["expect"]} == scenario["expect"]


def test_typo_in_the_file():
    with pytest.raises(SettingsError):
        load({"concurency": 2}, {}, {})
