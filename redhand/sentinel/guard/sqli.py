"""SQL-injection detection by libinjection, as ModSecurity ships it."""

import platform
import re
from collections.abc import Sequence

from redhand.sentinel.guard.traffic import TEXT_LIMIT, Injection

_RULES = """
SecRuleEngine On
SecRule REQUEST_HEADERS "@detectSQLi" "id:1,phase:1,t:none,t:removeNulls,deny,status:403,nolog"
"""
# Values that cannot change a query, though libinjection may find keywords or arithmetic in them.
_HARMLESS = re.compile(
    r"""
    \w*+                                        # One word.
    | (?!.*(--|/\*))(
        [\d\ ()+./-]*+                          # A phone number or a date.
        | [^'"`;\#\\\0\n]*+(?<=[a-z][.?!])      # It leaves no string, and no SQL ends like this.
    )
    """,
    re.ASCII | re.VERBOSE,
)


class SqlFilter:
    def __init__(self) -> None:
        self.unavailable: str | None = None
        try:
            from libmodsecurity import ModSecurity, RulesSet
        except ImportError:
            self.unavailable = (
                "The SQL-injection filter is unavailable: libmodsecurity is not installed, and has "
                "wheels only for x86-64 Linux and Arm macOS, up to Python 3.13 (this is "
                f"{platform.machine()} {platform.system()}, Python {platform.python_version()}). "
                "Injection is neither detected nor filtered."
            )
            return
        self._engine = ModSecurity()
        self._rules = RulesSet()
        self._rules.load(_RULES)

    def find(self, fields: Sequence[tuple[str, str]]) -> Injection | None:
        if self.unavailable:
            return None
        names = {value: name for name, value in fields if not _HARMLESS.fullmatch(value)}
        values = list(names)
        if not values or not self._matches(values):
            return None
        while len(values) > 1:
            half = len(values) // 2
            values = values[:half] if self._matches(values[:half]) else values[half:]
        return Injection(names[values[0]][:TEXT_LIMIT], values[0][:TEXT_LIMIT])

    def _matches(self, values: list[str]) -> bool:
        # Headers are the binding's one way to hand over values that need no further decoding.
        with self._engine.transaction(self._rules) as transaction:
            for value in values:
                transaction.add_request_header("v", value)
            transaction.process_request_headers()
            return transaction.intervention() is not None
