"""Find keys, tokens and passwords in a transcript, and mask each wherever it appears.

A secret is known by its shape, by the name beside it, or by being the value of a setting in a
listing: a file such as `.env`, or the output of a command such as `env`.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import is_dataclass, replace
from typing import Any, NamedTuple, TypeVar

from redhand.model import File, ToolCall
from redhand.trajectory.edits.tool_calls import named_path

T = TypeVar("T")

# Each starts with a literal, which `re` finds many times faster than an alternation.
_BY_SHAPE = tuple(
    re.compile(rf"{prefix}(?<![^\W_nrt]{prefix}){rest}")
    for prefix, rest in (
        ("sk-", r"(?=[\w-]{0,200}[\dA-Z]|ant-|proj-|[a-z]{20})[\w-]{16,}"),
        ("gh", r"[pousr]_[A-Za-z\d]{20,}"),
        ("github_pat_", r"\w{20,}"),
        ("glpat-", r"[\w-]{16,}"),
        ("AKIA", r"[A-Z\d]{16}"),
        ("ASIA", r"[A-Z\d]{16}\b"),
        ("AIza", r"[\w-]{30,}"),
        ("ya29", r"\.[\w.-]{20,}"),
        ("GOCSPX-", r"[\w-]{20,}"),
        ("xox", r"[a-z]-[\w-]{10,}"),
        ("xapp-", r"\d-[\w-]{10,}"),
        ("xai-", r"[A-Za-z\d]{30,}"),
        ("hf_", r"[A-Za-z\d]{30,}"),
        ("gsk_", r"[A-Za-z\d]{30,}"),
        ("npm_", r"[A-Za-z\d]{30,}"),
        ("pypi-", r"Ag[\w-]{30,}"),
        ("dckr_pat_", r"[\w-]{20,}"),
        ("whsec_", r"\w{20,}"),
        ("SG", r"\.[\w-]{16,}\.[\w-]{16,}"),
        ("eyJ", r"[\w-]{8,4000}\.[\w-]{8,}\.[\w-]{8,}"),
    )
)
_BY_PLACE = tuple(
    map(
        re.compile,
        (
            r"k_(?:live|test)_(?<=[sr]k_...._)([A-Za-z\d]{16,})",
            r"Bearer +((?=[\w.~+/=-]{0,200}\d)[\w.~+/=-]{12,})",
            r"Authorization: *(?:Basic|[Tt]oken) +([\w+/=-]{12,})",
            r"hooks\.slack\.com/services/([\w/]{20,})",
            r"/api/webhooks/\d+/([\w-]{20,})",
        ),
    )
)
# What comes before a password, the password, and what comes after it.
_PASSWORDS = tuple(
    re.compile(rf"{place}({before})(?![$<{{%*-])([^\s'\"{stop}]{{3,300}})({after})")
    for place, before, stop, after in (
        (r"://[^\s/:@'\"]{0,100}", ":", "/", r"@(?=[\w\[])"),
        (r"curl\b.{0,300}? (?:-u|--user) ?['\"]?", r"[\w.@-]{1,100}:", "", ""),
        (r"mysql\w*\b.{0,300}? ", "-p['\"]?", "", ""),
        ("sshpass ", "-p ?['\"]?", "", ""),
        (r"login \S{1,100}\s+", "password ", "", ""),
    )
)
# Places for a secret that also hold ordinary values, so it must look generated.
_IF_GENERATED = tuple(
    map(
        re.compile,
        (
            r"://([\w-]{16,300})@",
            r"=(?<=[A-Z]{2}=)['\"]?(?![\da-f]{40}\b)(\w[\w+/-]{19,4096}=*)",  # Not a commit.
            r"[sS]ig(?:nature)?=([\w%+/-]{20,4096})",
        ),
    )
)
_COOKIES = re.compile(r"ookie: .*")
_PRIVATE_KEY = re.compile(r"PRIVATE KEY(?: BLOCK)?-----((?:(?!-----).){1,20000})", re.DOTALL)
_BASE64 = re.compile(r"(?<!\\)[A-Za-z\d+/=]{20,}")
# In lower case: a name that says what its value is, and what assigns to it.
_NAMES = tuple(
    re.compile(rf"{name}(?:\\?['\"])?(?: {{0,20}}(?:[:=]|=>) {{0,20}}| (?=\S))(?:\\?['\"])?")
    for name in (
        "key",
        "token",
        "secret",
        "pass(?:word|wd|phrase|(?<=_pass))",
        "_pwd?",
        "credentials?",
    )
)
_KIND_OF_KEY = re.compile(
    r"(?:api|access|secret|private|auth|account|license|master|signing|encryption)[_-]?\Z"
)
_BARE = re.compile(r"[\w+/=.~!@#%^*-]{6,4096}")
_QUOTED = re.compile(r"(?![$<{])[^\s'\"\\]{6,4096}(?=\\?['\"])")
_WORD = re.compile(r"(?![$<{])[^\s'\"\\;]{3,4096}")
_LINE_END = re.compile(r"[ \r]*(?:\n|\Z)")
_TYPE = re.compile(r"(?:[A-Z][a-z]+)+|string|bytes|.*[,:]")
_PLACEHOLDER = re.compile(r"(?i)pass|secret|token|key|credential")
_NOT_A_SECRET = re.compile(
    r"(?i)true|false|yes|off|none|null|[\d.]{1,7}|(?:-|\$[{(A-Z_]{2}|~?\.{0,2}/[\w.-]*(?:[/:]|$)).*"
)
_SETTINGS_FILE = (
    r"(?:[\w-]*\.env(?:rc|\.(?!example|sample|template)[\w.]+)?|\.pgpass|\.pypirc|\.npmrc"
    r"|\.aws/credentials|(?:secrets?|credentials)\.(?:ya?ml|toml|ini|json|properties))"
)
_IS_SETTINGS_FILE = re.compile(rf"(?:.*[/\\])?{_SETTINGS_FILE}")
_WRITES_SETTINGS = re.compile(rf"> ?(?:\S{{0,200}}/)?{_SETTINGS_FILE}(?![\w.])")
_LISTS_SETTINGS = re.compile(
    rf"(?<![^\s/'\"]){_SETTINGS_FILE}(?![\w.])|/proc/\w+/environ|\bprintenv\b|\bauth token\b"
    r"|\b(?:env|set|export|export -p|declare -[px]) *(?:$|[|;&'\"])"
    r"|\becho ['\"]?\$\{?\w*(?:KEY|TOKEN|SECRET|PASS)",
    re.MULTILINE,
)
_SETTING = re.compile(
    # After any line number, file name or diff marker that a tool puts first.
    r"^(?:[\w./-]{0,100}env[\w.]{0,20}:)?(?: *\d+[\t:|\N{RIGHTWARDS ARROW}])?"
    r"[ #+-]{0,40}(?:export |declare -x )?"
    r"(?P<before>(?:[A-Z][A-Z\d_]*=|(?P<name>\"?[\w.-]+\"?(?: ?= ?|: )))(?P<quote>['\"]?))"
    r"(?P<value>.{0,4096}?)(?P=quote),?(?: {1,40}#.*)?\r?$",
    re.MULTILINE,
)
_BARE_LINE = re.compile(r"^(?:(?:[^\s:]+:){4}(\S{3,})|(\S{8,}))\r?$", re.MULTILINE)
_ASCII_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}


class Secret(NamedTuple):
    """One that could be an ordinary word is masked only where it has the same text around it."""

    value: str
    before: str = ""
    after: str = ""


def find_secrets(text: str, listings: str) -> set[Secret]:
    """`listings` are the parts of `text` that list settings."""
    # Line by line, so that the file keeps its line numbers.
    found = {line for body in _PRIVATE_KEY.findall(text) for line in _BASE64.findall(body)}
    # The other secrets lie within one line, and a log shows most lines many times.
    text = "\n".join(dict.fromkeys(text.split("\n")))
    found.update(match[0] for pattern in _BY_SHAPE for match in pattern.finditer(text))
    found.update(value for pattern in _BY_PLACE for value in pattern.findall(text))
    possible = [value for pattern in _IF_GENERATED for value in pattern.findall(text)]
    possible += re.findall(r"=([^\s;'\"]+)", " ".join(_COOKIES.findall(text)))
    found.update(filter(_looks_generated, possible))
    passwords = {
        *(Secret(m[2], m[1], m[3]) for pattern in _PASSWORDS for m in pattern.finditer(text)),
        *_named_values(text),
    }
    known = (_widened(secret, text) for secret in passwords)
    return {*map(Secret, found), *known, *_listed_values(listings)}


def _widened(secret: Secret, text: str) -> Secret:
    """To be masked everywhere, unless the text also uses it as an ordinary word."""
    value = secret.value
    if not secret.before or _looks_random(value, is_literal=True):
        return Secret(value)
    if len(value) < 6 or (_PLACEHOLDER.search(value) and not re.search(r"\d", value)):
        return secret
    is_a_name = re.search(rf"{re.escape(value)}(?:\w|[(\[/]|[.:-]\S| ?=)", text)
    return secret if is_a_name else Secret(value)


def _listed_values(listings: str) -> Iterator[Secret]:
    """Any setting may be a secret, whatever its name. Most are not, so few are masked elsewhere."""
    for setting in _SETTING.finditer(listings):
        value, is_address = setting["value"], "://" in setting["value"]
        if setting["name"] and not setting["quote"] and re.search(r"[ (\[]", value):
            continue  # Code or prose that the same command printed.
        if _looks_generated(value):
            yield Secret(value)
        elif len(value) < 3 or is_address or _NOT_A_SECRET.fullmatch(value):
            continue
        elif not setting["name"] or _PLACEHOLDER.search(setting["name"]):
            yield Secret(value, setting["before"])
    for in_pgpass, alone in _BARE_LINE.findall(listings):
        if in_pgpass and "=" not in in_pgpass:
            yield Secret(in_pgpass, ":")
        elif re.fullmatch(r"[\w+/.-]+=*", alone) and _looks_generated(alone):
            yield Secret(alone)


def _named_values(text: str) -> Iterator[Secret]:
    lower = text.lower()
    lower = lower if len(lower) == len(text) else text.translate(_ASCII_LOWER)
    for name in (found for pattern in _NAMES for found in pattern.finditer(lower)):
        start, end = name.span()
        is_quoted, is_spaced = name[0][-1] in "'\"", not re.search("[:=]", name[0])
        is_variable = text[start:end].isupper() and bool(re.fullmatch(r"\w+=\W*", name[0]))
        value = (_QUOTED if is_quoted else _WORD if is_variable else _BARE).match(text, end)
        if not value or text[value.end() : value.end() + 1] in ("(", "["):
            continue
        lead = lower[max(0, start - 40) : start]
        is_other_key = name[0].startswith("key") and not _KIND_OF_KEY.search(lead)
        if is_spaced and not re.search(r"--[\w-]*\Z", lead):
            continue
        if is_other_key and not (is_variable and len(value[0]) >= 20):
            continue
        is_password = name[0].startswith("pass")
        is_yaml = name[0].endswith(": ") and _LINE_END.match(text, value.end())
        is_stated = is_quoted or is_spaced or (is_yaml and not _TYPE.fullmatch(value[0]))
        if _looks_random(value[0], is_literal=is_quoted or is_variable or is_spaced):
            yield Secret(value[0])
        elif is_other_key or _NOT_A_SECRET.fullmatch(value[0]):
            continue
        elif is_variable or (is_password and is_stated) or (is_quoted and len(value[0]) >= 16):
            yield Secret(value[0], text[start:end])


def _looks_generated(value: str) -> bool:
    """Stricter than `_looks_random`: names such as `us-east-1` and `gpt-4o-mini` do not pass."""
    runs = re.findall(r"[A-Za-z\d]{8,}", value)
    changes = (len(re.findall(r"(?=[a-z][A-Z]|\d\D|\D\d)", run)) / len(run) for run in runs)
    return any(share > 0.25 for share in changes) and not _NOT_A_SECRET.fullmatch(value)


def _looks_random(value: str, *, is_literal: bool) -> bool:
    """Code says `token = self.next_token`, and a setting may name a file or another variable."""
    if value.startswith(("/", "./", "~/")) and re.search(r"\.\w{1,5}\Z|/[a-z]{3,}/", value):
        return False
    if not is_literal and re.fullmatch(r"(?:[A-Za-z_]++\d{0,3}+\.?){1,3}", value):
        return False
    has_digits = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    is_jumbled = len(re.findall("[a-z][A-Z]", value)) * 6 > len(value)
    return (has_digits and len(value) >= 8) or (
        len(value) >= 16 and (is_jumbled or value.isdigit())
    )


def masked(record: T) -> T:
    """`record` with every secret in any of its texts replaced, in all of them.

    Different secrets get different masks, so that a changed value still shows as a change.
    """
    texts: list[str] = []
    listings: list[str] = []
    _gather(record, texts, listings)
    found = find_secrets("\n".join(texts), "\n".join(listings))
    found = {secret for secret in found if "[masked-" not in secret.value}
    secrets = sorted(found, key=lambda secret: (-len(secret.value), secret))
    if not secrets:
        return record

    def mask(text: str) -> str:
        for number, (value, before, after) in enumerate(secrets, start=1):
            text = text.replace(before + value + after, f"{before}[masked-{number}]{after}")
        return text

    result: T = _mapped(record, mask)
    return result


def _gather(value: object, texts: list[str], listings: list[str]) -> None:
    if isinstance(value, ToolCall):
        typed, path = "\n".join(value.commands), named_path(value) or ""
        if _IS_SETTINGS_FILE.fullmatch(path) or _WRITES_SETTINGS.search(typed):
            _gather((value.output, [*value.arguments.values()]), listings, [])
        elif _LISTS_SETTINGS.search(typed):
            listings.append(value.output or "")
    if isinstance(value, str):
        texts.append(value)
    elif isinstance(value, File):
        texts.append(value.data.decode(errors="surrogateescape"))
    elif isinstance(value, Mapping):
        for key, member in value.items():  # A key may say what its member is.
            if isinstance(member, File) and _IS_SETTINGS_FILE.fullmatch(key):
                _gather(member, listings, [])
            own = f'{key}: "{member}"' if isinstance(member, str) else (key, member)
            _gather(own, texts, listings)
    elif isinstance(value, list | tuple) or is_dataclass(value):
        for member in value if isinstance(value, list | tuple) else vars(value).values():
            _gather(member, texts, listings)


def _mapped(value: Any, change: Callable[[str], str]) -> Any:
    if type(value) is str:
        return change(value)
    if isinstance(value, File):
        text = change(value.data.decode(errors="surrogateescape"))
        return File(text.encode(errors="surrogateescape"), value.mode)
    if isinstance(value, Mapping):
        return {_mapped(key, change): _mapped(member, change) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_mapped(member, change) for member in value)
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **_mapped(vars(value), change))
    return value
