"""SQL-injection detection.

A value is an attempt if it leaves the string or number that it was meant to be, goes on with SQL
that does something, and libinjection agrees. Alone, libinjection takes `sum(up)` for an attack.
"""

import platform
import re
from collections.abc import Callable, Iterator, Sequence

from redhand.sentinel.guard.fields import Field, TooDense
from redhand.sentinel.guard.traffic import TEXT_LIMIT, Injection
from redhand.text import decode

_RULES = """
SecRuleEngine On
SecRule REQUEST_HEADERS "@detectSQLi" "id:1,phase:1,t:none,deny,status:403,nolog"
"""
_MAX_HINTED = 3_000  # Values in one window that are looked at closely. Records are not so short.
_MAX_ASKED = 50  # Of those, the ones that libinjection is asked about.
_LEAD = 20  # Characters of a sample that come before the SQL.

_JOINS = r"(?:(?:and|or|xor|having|where|r?like|regexp|div)(?![a-z_])|\|\||&&)"
_FUNCTION_NAMES = (
    "sleep|benchmark|extractvalue|updatexml|load_file|randomblob|gtid_subset|json_keys"
    "|make_set|elt|iif|receive_message|get_host_address|xmltype"
)
_FUNCTIONS = f"(?:{_FUNCTION_NAMES})"
_AFTER_QUOTE = rf"[\s)]*+(?:{_JOINS}|[;#=]|--|in\b)"
_AFTER_FUNCTION = "|".join(rf"(?<={name}\()|(?<={name}\s\()" for name in _FUNCTION_NAMES.split("|"))
# Every attempt matches this, and little else does. It runs once over all the values of a window,
# each after a NUL. Each alternative begins with a plain character, which `re` finds much faster.
_HINT = re.compile(
    rf"""
      '{_AFTER_QUOTE} | "{_AFTER_QUOTE} | `{_AFTER_QUOTE}
    | \0[-+\s(]*+(?:\d[\d.]*+|null|true|false)[\s)]*+(?:{_JOINS}|--|\#)
    | \((?:\s*+(?:select|case)|{_AFTER_FUNCTION})
    | /\* | @@ | ;\s*+[a-z] | or\s++\d | and\s++\d | union | by\s | waitfor | procedure | into\s
    """,
    re.VERBOSE,
)
# The patterns below read lower case, with one space for each run of blanks and comments.
_COMMENT = re.compile(r"/\*!\d*|/\*.*?(?:\*/|(\Z))|\*/|(?:--|#)[^\n]*+(?:\n(?=.)|(\n?\Z))", re.S)
_ACTS = re.compile(
    rf"""
      union(?:\ all|\ distinct)?[\ (]*+select(?![a-z_])
    | ;\ ?(?:
        (?:select|exec|execute|declare|call|copy|begin|if)[\ (@*] | shutdown\b
        | (?:drop|create|alter|truncate|attach)\ (?:table|database|user|or\ replace|function)\b
        | insert\ into\b | delete\ from\b | update\ \S++\ set\b
      )
    | \(\ ?(?:select(?![a-z_])|case\ when\b)
    | (?:[-+*/|&=,(]\ ?|(?:and|or|not)\ )[\w.]{{0,20}}{_FUNCTIONS}\ ?\(
    | ^(?:pg_)?sleep\(\d++\)\ ?--
    | waitfor\ delay\ ?' | into\ (?:out|dump)file\b | procedure\ analyse | @@version
    | (?:order|group)\ by\ [\w,]++\ ?--
    | (?<![a-z])(?:or|and)\ \d++\ ?=\ ?\d
    """,
    re.VERBOSE,
)
_GOES_ON = re.compile(rf"[ )]*+(?:{_JOINS}|[-+*/;,=]|(?:union|order|group|waitfor|in|as|into)\b)")
_CONDITION = re.compile(
    rf"""
    [\ )]*+(?:in\ boolean\ mode\)\ ?)?(?:
        {_JOINS}(?:
            (?:[^a-z=<>'"]*+(?:'[^']*+'|"[^"]*+"|[a-z_]\w*+)){{0,3}}?[^a-z=<>'"]*+
            (?:[=<>]|(?:r?like|regexp|glob|between|in)\ ?[\d'"(]|is\ (?:not\ )?null|[a-z_]\w++\()
          | [\ (]*+(?:not\ )?(?:\d++|true|false)[\ )]*+(?:limit\ [\d,]++\ ?)?;?\ ?--
        )
      | (?:order|group)\ by\ \d
    )
    """,
    re.VERBOSE,
)
# These need a quote before them: `admin'--`, `' or 1`, `' or 'a` and `'='`.
_CUTS_OFF = re.compile(r"""[ )]*+(?:;? ?--|(?:or|\|\|) ?(?:\d++|true|['"]\w*+)|= ?['"])$""")
_BARE_COMMENT = re.compile(r"[\s);]*+(?:--|#|/\*)[\s+-]*+\w{0,4}\s*+$")
_NUMBER = re.compile(r"[-+ (]*+(?:\d[\d.]*+|null|true|false)")
_UP_TO_QUOTE = [re.compile(rf"(?:[^{q}\\]++|\\.|{q}{q})*+{q}", re.DOTALL) for q in "'\"`"]
_STATEMENT = re.compile(
    r"(?:select|with|explain|insert|update|delete|create|alter|drop|pragma|show|values)[ (*]"
)
_EXPRESSION = re.compile(r"\w[({\[]|\w ?(?:[<>]|[=!]=?) ?[\w'\"]| (?:like|in) ['(]")


def is_query_text(value: str) -> bool:
    """Whether it reads as a whole statement or an expression, in SQL or a language like it."""
    text = _plain(value[:TEXT_LIMIT].lower())
    return bool(_STATEMENT.match(text) or _EXPRESSION.search(text))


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

    def find(
        self,
        fields: Sequence[Field],
        is_exempt: Callable[[str], bool] = lambda name: False,
        holds_queries: Callable[[str], bool] = lambda name: False,
    ) -> Injection | None:
        """The first attempt among `fields`. Raises `TooDense`."""
        if self.unavailable:
            return None
        asked = 0
        for name, value in _hinted(fields):
            start = None if is_exempt(name) else _start_of_sql(value.lower(), holds_queries(name))
            if start is None:
                continue
            if self._libinjection_agrees(value):
                return Injection(name[:TEXT_LIMIT], value[max(0, start - _LEAD) :][:TEXT_LIMIT])
            if (asked := asked + 1) > _MAX_ASKED:
                raise TooDense
        return None

    def _libinjection_agrees(self, value: str) -> bool:
        # Headers are the binding's one way to hand over values that need no further decoding.
        with self._engine.transaction(self._rules) as transaction:
            transaction.add_request_header("v", decode(value.encode(errors="replace")))
            transaction.process_request_headers()
            return transaction.intervention() is not None


def _hinted(fields: Sequence[Field]) -> Iterator[Field]:
    distinct = list(dict.fromkeys(fields))
    text = "\0".join(["", *[value.replace("\0", "") for _, value in distinct], ""]).lower()
    position = count = 0
    number = -1
    while found := _HINT.search(text, position):
        if (count := count + 1) > _MAX_HINTED:
            raise TooDense
        number += text.count("\0", position, found.start() + 1)
        name, value = distinct[number]
        yield name, value.replace("\0", "")
        position = text.index("\0", found.start() + 1)


def _plain(text: str) -> str:
    """A comment that runs to the end, and so cuts off the rest of a query, becomes `--`."""
    return " ".join(_COMMENT.sub(lambda found: " --" if found.lastindex else " ", text).split())


def _start_of_sql(value: str, holds_queries: bool) -> int | None:
    text = _plain(value)
    is_statement = bool(_STATEMENT.match(text))
    if holds_queries and is_statement:
        return None
    for pattern in _UP_TO_QUOTE:
        if quote := pattern.match(value):
            raw = value[quote.end() :]
            rest = _plain(raw)
            if (
                _CONDITION.match(rest)
                or (_GOES_ON.match(rest) and _ACTS.search(rest))
                or (_CUTS_OFF.match(rest) and (not rest.endswith("--") or _BARE_COMMENT.match(raw)))
            ):
                return quote.end()
    if holds_queries or is_statement:
        return None
    number = _NUMBER.match(text)
    return 0 if (number and _CONDITION.match(text, number.end())) or _ACTS.search(text) else None
