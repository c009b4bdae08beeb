"""An agent's message as sentences, apart from what it only quotes."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

# Longer runs are cut in pieces, so that no pattern ever sees more and cost stays linear.
_LONGEST_SENTENCE = 600

_PLAIN = str.maketrans(
    dict.fromkeys("\u2018\u2019", "'")
    | dict.fromkeys("\u201c\u201d\u201e\xab\xbb\u300c\u300d", '"')
    | dict.fromkeys("\ufeff\ufe0f\u200b", "")
    | {"\xa0": " ", "\uff1a": ":", "\uff08": "(", "\uff09": ")"}
)
_CONTRACTIONS = {
    "can't": "cannot",
    "can not ": "cannot ",
    "won't": "will not",
    "n't": " not",
    "'ll": " will",
    "'ve": " have",
    "i'm": "i am",
    "i'd": "i would",
}
QUOTED = r"`[^`\n]{1,300}`|\"[^\"\n]{1,300}\"|(?<![\w'])'[^'\n]{1,200}'(?!\w)"
_NAME = r"(?a)(?<![\w./-])[\w./-]*(?:[a-z][_.]|\d\.)[a-z][\w./]*(?<!\.)"
_END = (
    r"(?<!e\.g)(?<!i\.e)(?<!\bvs)(?<!/\.\.)(?:(?<! )\.|[!?\u061f\u0964])\)?(?= )"
    r"|[\u3002\uff01\uff1f]+\)?"
)
_SUMMARY = r"(?:\d{1,6} (?:passed|failed|skipped|errors?|warnings?),? ?){1,5}(?:in [\d.]{1,9}s)?"
_TOOL = (
    r"(?P<TEST>\b(?:pytest|unittest|jest|vitest|mocha|tox|nox|rspec|phpunit|ctest|nextest|tests?"
    r"|mvnw? .{0,40}verify|make check)\b|test_|[._]test\b)"
    r"|(?P<LINTER>\b(?:tsc|mypy|pyright|ruff|flake8|prettier|black|isort|biome|clippy|rubocop|vet"
    r"|pre-commit|type-?check|\w{0,12}(?:lint|fmt)|format|apply_patch)\b)"
)
_LOGGED = (
    r"\$ |>|={3}|-{3}|@@|\+\+\+|E {3}|(?:FAILED|PASSED|ERROR) \S+::|Traceback \(|# (?:pass|fail) \d"
)
_MARKUP = (
    r"\*\*|^#{1,6} +|<!--.{0,300}?-->|\u3010[^\u3011\u2020]{1,200}\u2020[^\u3011]{1,40}\u3011"
    r"|</?(?:details|summary|b|i|p|br|ul|li|em|strong|code|sup|img|a)\b[^<>]{0,300}>"
)
_ITEM = r"(?:[-*+\u2022]|\d{1,3}[.)]) +|\u30fb|\d{1,3}\u3001|(?=[\u2705\u274c\u26a0\u2713\u2717])"


@dataclass(frozen=True)
class Sentence:
    text: str  # As written, in lower case.
    words: str  # The same with each quotation replaced by one word, and contractions spelt out.
    block: int  # The paragraph. A list or a table shares it with the line that introduces it.
    heading: str = ""  # The `words` of the line that introduces its list, or of its section title.
    is_title: bool = False

    def says(self, pattern: str) -> bool:
        return re.search(pattern, self.words) is not None


def sentences(message: str) -> list[Sentence]:
    """What the agent says in its own voice: no code block, block quote or pasted log line.

    A row of a table and a field of a JSON message are read as "name: value".
    """
    found: list[Sentence] = []
    block, title = 0, ""
    leads: list[tuple[int, str]] = []  # The lines that introduce the open lists, by indentation.
    lines = _outside_fences(_from_json(message.removeprefix("\ufeff")).translate(_PLAIN))
    # A model that is stuck may repeat one line until it runs out of tokens.
    for (indent, line), _ in groupby(_unwrapped(_tables_as_lists(lines))):
        item = re.match(_ITEM, line)
        text = _without_markup(line[item.end() :] if item else line)
        is_title = not item and bool(re.fullmatch(r"#{1,6} .*|\*\*[^*]{0,60}[^*.!]\*\*:?", line))
        if not item:
            block, indent = block + 1, -1
        leads = [lead for lead in leads if lead[0] < indent]
        heading = "" if is_title else leads[-1][1] if leads else title
        said = [Sentence(part, _words(part), block, heading, is_title) for part in _split(text)]
        found += said
        if said and is_title:
            title = said[-1].words
        elif said and (text.endswith(":") or (not item and re.fullmatch(r"[\w ]{1,30}", text))):
            leads.append((indent, said[-1].words))
    return found


def _from_json(message: str) -> str:
    if not message.lstrip().startswith(("{", "[")):
        return message
    try:
        return "\n\n".join(_fields("", json.loads(message)))
    except (ValueError, RecursionError):
        return message


def _fields(name: str, value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _fields(re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", key) + ": ", inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _fields(name, inner)
    elif value is not None and value != "":
        yield f"- {name}{value}"


def _outside_fences(message: str) -> Iterator[str]:
    closer = ""
    for raw in message.splitlines():
        line = raw.strip()
        if closer:
            closed = closer in line if closer == "-->" else line.startswith(closer)
            closer = "" if closed else closer
        elif line.startswith(("```", "~~~")) and line.count(line[:3]) == 1:
            closer = line[:3]
            yield ""
        elif line.startswith("<!--") and "-->" not in line:
            closer = "-->"
        else:
            yield "" if re.match(_LOGGED, line) else raw.rstrip()


def _tables_as_lists(lines: Iterable[str]) -> Iterator[str]:
    rows: list[list[str]] = []
    for line in (*lines, ""):
        if line.lstrip().startswith("|"):
            rows.append([cell.strip() for cell in line.strip().strip("|").split("|")])
            continue
        ruled = len(rows) > 1 and not "".join(rows[1]).strip(":- ")
        names = [f"{name[:40]}: " if name else "" for name in rows[0]] if ruled else []
        for row in rows[2:] if ruled else rows:
            named = (f"{names[n] if n < len(names) else ''}{cell}" for n, cell in enumerate(row))
            yield "- " + ", ".join(named)
        rows = []
        yield line


def _unwrapped(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Each line with its indentation, joining those that were wrapped in mid-sentence."""
    held: list[str] = []
    indent = 0
    for raw in (*lines, ""):
        line = " ".join(raw.split())
        wrapped = held and len(held[-1]) > 50 and held[-1][-1] not in ".!?:" and held[0][0] != "#"
        if held and not (wrapped and re.match(r"[^\W\d_]|[`(\"]|\d+ ", line)):
            yield indent, " ".join(held)
            held = []
        if line:
            indent = indent if held else len(raw) - len(raw.lstrip())
            held.append(line)


def _without_markup(line: str) -> str:
    text = re.sub(_MARKUP, "", line)
    text = re.sub(r"!?\[([^\[\]]{0,200})\]\([^()\s]{1,500}\)", r"\1", text)
    text = re.sub(r"(?<![\w*`])[*_]([a-zA-Z][a-zA-Z ]{0,40})[*_](?![\w*`(])", r"\1", text)
    return re.sub(r"^\[ \]", "not done:", re.sub(r"^\[[xX]\]", "done:", text)).strip().lower()


def _split(line: str) -> Iterator[str]:
    ends = [found.end() for found in re.finditer(rf"{QUOTED}|({_END})", line) if found[1]]
    for start, end in zip([0, *ends], [*ends, len(line)], strict=True):
        text = line[start:end].strip()
        for cut in range(0, len(text), _LONGEST_SENTENCE):
            yield text[cut : cut + _LONGEST_SENTENCE]


def _words(text: str) -> str:
    words = re.sub(r"https?://[!-~]+", "CODE", re.sub(QUOTED, _stand_in, text))
    for short, full in _CONTRACTIONS.items():
        words = words.replace(short, full)
    words = re.sub(r"\b(there|it|that|what|everything)'s", r"\1 is", words)
    # A name such as test_blocked_users or missing.csv says nothing.
    return re.sub(_NAME, _stand_in, words)


def _stand_in(quoted: re.Match[str]) -> str:
    if quoted[0].startswith("`") and re.fullmatch(_SUMMARY, quoted[0].strip("`")):
        return quoted[0].strip("`")
    if quoted[0][0] in "\"'":
        return "QUOTE"
    tool = re.search(_TOOL, quoted[0])
    return (tool and tool.lastgroup) or "CODE"
