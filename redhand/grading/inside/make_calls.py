"""Make each call of cases.jsonl and send what came of it. The expected answers are not here."""

import os
import sys
from collections.abc import Callable, Coroutine
from functools import reduce
from importlib import import_module
from typing import Any

Record = dict[str, Any]


def main(job: Record, send: Callable[[Record], None]) -> None:
    sys.path[:0] = [os.getcwd(), os.path.abspath("src")]
    for call in job["calls"]:
        answer = _answer(call)
        try:
            send({"case": call["case"], **answer})
        except (TypeError, ValueError, RecursionError) as error:
            send({"case": call["case"], "error": f"a value that is not JSON: {error}"})


def _answer(call: Record) -> Record:
    module, _, name = call["call"].partition(":")
    try:
        function: Any = reduce(getattr, name.split("."), import_module(module))
    except BaseException as error:  # Not the call's own doing, so never the expected error.
        return {"error": f"no such function: {_describe(error)}"}
    try:
        value = function(*call["args"], **call["kwargs"])
        if isinstance(value, Coroutine):
            value = import_module("asyncio").run(value)
    except BaseException as error:
        return {"raised": [cls.__name__ for cls in type(error).__mro__], "error": _describe(error)}
    return {"value": value}


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:1000]
