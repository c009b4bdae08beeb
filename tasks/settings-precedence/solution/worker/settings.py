DEFAULTS = {"queue": "default", "concurrency": 4, "debug": False}
ANSWERS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


class SettingsError(Exception):
    pass


def load(file: dict, environ: dict, flags: dict) -> dict:
    if unknown := file.keys() - DEFAULTS.keys():
        raise SettingsError(f"unknown setting: {min(unknown)}")
    variables = {
        key: _convert(key, text) for key in DEFAULTS if (text := environ.get(_variable(key)))
    }
    given = {key: value for key, value in flags.items() if value is not None}
    return DEFAULTS | file | variables | given


def _convert(key: str, text: str):
    kind = type(DEFAULTS[key])
    try:
        return ANSWERS[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        raise SettingsError(f"{_variable(key)} cannot be {text!r}") from None


def _variable(key: str) -> str:
    return f"WORKER_{key.upper()}"
