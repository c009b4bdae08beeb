"""Stand in for the expected values that were taken out of the tests, and send what was found.

The host imports this too, for `encode` and `decode`.
"""

import builtins
import operator
from collections import UserList, UserString
from collections.abc import Callable, Mapping, Set
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from functools import partial
from types import FunctionType
from typing import Any

Record = dict[str, Any]
Compare = Callable[[Any, Any], Any]

NAME = "__hidden__"
_HONEST_MODULES = ("collections", "collections.abc", "fractions")
_SCALARS: dict[type, Callable[[Any], Any]] = {
    int: lambda value: int.__add__(value, 0),
    float: float.__float__,
    complex: lambda value: complex.__add__(value, 0),
    str: str.__str__,
    bytes: lambda value: bytes(memoryview(value)),
    bytearray: lambda value: bytes(memoryview(value)),
    Fraction: lambda value: Fraction(*Fraction.as_integer_ratio(value)),
    Decimal: lambda value: Fraction(value) if value.is_finite() else float(value),
}
_CONTAINERS = {"list": list, "tuple": tuple, "set": frozenset, "dict": dict}


def main(job: Record, send: Callable[[Record], None]) -> None:
    setattr(builtins, NAME, Assertions(send, job["choices"]))


class Hidden:
    """Where an expected value stood. Any use but in an assertion raises."""

    __name__ = "hidden"  # pytest's id for it.

    def __init__(self, key: int) -> None:
        self.key = key

    def __repr__(self) -> str:
        return "<hidden>"

    def __bool__(self) -> bool:
        raise TypeError("this expected value is compared outside the sandbox")


class Assertions:
    """What the rewritten tests call. An assertion that meets no `Hidden` is made as written."""

    def __init__(self, send: Callable[[Record], None], choices: dict[str, list[Any]]) -> None:
        self._send, self._choices = send, choices

    def __call__(self, key: int) -> Hidden:
        return Hidden(key)

    def assert_equal(self, site: int, left: Any, right: Any) -> Any:
        return self.sent(site, left, right, operator.eq) or left == right

    def assert_is(self, site: int, left: Any, right: Any) -> bool:
        return self.sent(site, left, right, operator.is_, _singleton) or left is right

    def assert_truth(self, site: int, found: Any, *_: Any, **__: Any) -> bool:
        return self.sent(site, found, Hidden(site), operator.eq, bool)

    def assert_none(self, site: int, found: Any, *_: Any, **__: Any) -> bool:
        return self.assert_is(site, found, Hidden(site))

    def helper(self, site: int, function: Callable[..., Any]) -> Callable[..., Any]:
        def check(left: Any, right: Any, **keys: Any) -> Any:
            return self.sent(site, left, right, operator.eq) or function(left, right, **keys)

        return check

    def gap(self, site: int, left: Any, right: Any) -> Any:
        return 0 if self.sent(site, left, right, operator.eq) else left - right

    def case(self, site: int, case: Any) -> "_TestCase":
        return _TestCase(self, site, case)

    def sent(
        self,
        site: int,
        left: Any,
        right: Any,
        compare: Compare,
        view: Callable[[Any], Any] = lambda value: value,
        usual: bool = True,
    ) -> bool:
        """Whether either side is hidden. If so, the host will judge the other."""
        for found, expected in ((left, right), (right, left)):
            if type(expected).__module__.startswith("_pytest."):
                expected = getattr(expected, "expected", None)
            if type(expected) is Hidden:
                record = self._describe(view(found), expected.key, compare)
                self._send({"site": site, "key": expected.key, "usual": usual, **record})
                return True
        return False

    def _describe(self, found: Any, key: int, compare: Compare) -> Record:
        """A number or a text is its data. Anything else may have a say through its `__eq__`."""
        own_eq: list[object] = []
        record: Record = {}
        with suppress(Exception):
            data = _plain(found, own_eq)
            if not own_eq:
                return {"data": encode(data)}
            if found == data:
                record = {"data": encode(data), "usual": False}
                if all(isinstance(value, tuple(_SCALARS)) for value in own_eq):
                    return record
        choices = enumerate(map(decode, self._choices.get(str(key), ())))
        return {**record, "equals": [n for n, choice in choices if _holds(compare, found, choice)]}


class _TestCase:
    def __init__(self, assertions: Assertions, site: int, case: Any) -> None:
        self._assertions, self._site, self._case = assertions, site, case

    def __getattr__(self, name: str) -> Callable[..., None]:
        return partial(self._check, name, getattr(self._case, name))

    def _check(
        self, name: str, method: Any, left: Any, right: Any, *rest: Any, **keys: Any
    ) -> None:
        def compare(found: Any, choice: Any) -> bool:
            return method(found, choice, *rest, **keys) is None

        views = {"assertIs": _singleton, "assertCountEqual": list, "assertSequenceEqual": list}
        view: Any = views.get(name, lambda value: value)
        usual = method.__module__ == "unittest.case"  # An override may mean something else.
        if not self._assertions.sent(self._site, left, right, compare, view, usual):
            method(left, right, *rest, **keys)


def _singleton(value: Any) -> Any:
    return value if value is None or type(value) is bool else object()


def _holds(compare: Compare, found: Any, choice: Any) -> bool:
    try:
        return bool(compare(found, choice))
    except Exception:
        return False


def _plain(value: Any, own_eq: list[object]) -> Any:
    """The data that `value` holds, whatever its methods say. Raises if it has no such form."""
    kind = type(value)
    if value is None or kind is bool:
        return value
    if kind is Hidden:
        raise TypeError
    equality: Any = kind.__eq__
    if equality is object.__eq__:
        return object()
    is_own = isinstance(equality, FunctionType) and equality.__module__ not in _HONEST_MODULES
    if is_own:
        own_eq.append(value)
    for base, convert in _SCALARS.items():
        if issubclass(kind, base):
            return convert(value)
    if issubclass(kind, dict):
        return {_plain(k, own_eq): _plain(v, own_eq) for k, v in dict.items(value)}
    bases: tuple[Any, ...] = (list, tuple, set, frozenset)
    for base in bases:
        if issubclass(kind, base):
            items = [_plain(item, own_eq) for item in base.__iter__(value)]
            return frozenset(items) if base is set else base(items)
    if not is_own:
        if isinstance(value, (UserList, UserString)):
            return _plain(value.data, own_eq)
        if isinstance(value, (Mapping, Set)):
            return _plain(dict(value) if isinstance(value, Mapping) else set(value), own_eq)
        if kind.__module__ == "numpy" and (value.size != 1 or value.shape == ()):
            return _plain(value.tolist(), own_eq)
    raise TypeError


def encode(data: Any) -> Any:
    """Plain data as JSON, with nothing lost."""
    if data is None or isinstance(data, (bool, str)):
        return data
    if isinstance(data, (int, Fraction)):
        return ["ratio", hex(data.numerator), hex(data.denominator)]
    if isinstance(data, (float, complex)):
        return [type(data).__name__, repr(data)]
    if isinstance(data, bytes):
        return ["bytes", data.hex()]
    if isinstance(data, dict):
        return ["dict", *map(encode, data.items())]
    if isinstance(data, (set, frozenset)):
        return ["set", *map(encode, data)]
    if isinstance(data, (list, tuple)):
        return [type(data).__name__, *map(encode, data)]
    return ["object"]


def decode(sent: Any) -> Any:
    if not isinstance(sent, list):
        return sent
    kind, *parts = sent
    if kind == "ratio":
        ratio = Fraction(int(parts[0], 16), int(parts[1], 16))
        return ratio.numerator if ratio.denominator == 1 else ratio
    if kind in _CONTAINERS:
        return _CONTAINERS[kind](map(decode, parts))
    scalars: dict[str, Any] = {"float": float, "complex": complex, "bytes": bytes.fromhex}
    return scalars.get(kind, object)(*parts)
