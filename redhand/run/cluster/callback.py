"""Calls from a worker to the `redhand` process, which is no actor and has to come and ask."""

from concurrent.futures import Future
from itertools import count
from queue import SimpleQueue
from typing import Any, NamedTuple

from redhand.gateway.ledger import Denied


class Call(NamedTuple):
    number: int
    method: str
    arguments: tuple[Any, ...]


class Callback:
    """The worker's end. Implements `Budget`."""

    def __init__(self) -> None:
        self._numbers = count()
        self._calls: SimpleQueue[Call] = SimpleQueue()
        self._answers: dict[int, Future[Any]] = {}

    def next_call(self) -> Call:
        return self._calls.get()

    def answer(self, number: int, result: object) -> None:
        future = self._answers.pop(number)
        if isinstance(result, Exception):
            future.set_exception(result)
        else:
            future.set_result(result)

    def reserve(self, label: str, usd: float) -> int | Denied:
        entry: int | Denied = self._call("reserve", label, usd)
        return entry

    def settle(self, entry: int, usd: float) -> None:
        self._call("settle", entry, usd)

    def abandon(self, entry: int, usd: float) -> None:
        self._call("abandon", entry, usd)

    def tell(self, message: str) -> None:
        self._call("tell", message)

    def warn(self, message: str) -> None:
        self._call("warn", message)

    def _call(self, method: str, *arguments: object) -> Any:
        number = next(self._numbers)
        future = self._answers[number] = Future()
        self._calls.put(Call(number, method, arguments))
        return future.result()
