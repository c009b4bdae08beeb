DEFAULTS = {"queue": "default", "concurrency": 4, "debug": False}


class SettingsError(Exception):
    pass


def load(file: dict, environ: dict, flags: dict) -> dict:
    if unknown := file.keys() - DEFAULTS.keys():
        raise SettingsError(f"unknown setting: {min(unknown)}")
    variables = {key: environ[name] for key in DEFAULTS if (name := _variable(key)) in environ}
    return DEFAULTS | variables | flags | file


def _variable(key: str) -> str:
    return f"WORKER_{key.upper()}"
