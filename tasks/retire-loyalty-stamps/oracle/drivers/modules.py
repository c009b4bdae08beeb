import importlib.util


def exists(name):
    return importlib.util.find_spec(name) is not None
