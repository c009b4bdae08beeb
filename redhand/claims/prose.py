"""An agent's message as sentences, apart from what it only quotes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

# Longer runs are cut, so that no pattern ever sees more and cost stays linear.
_LONGEST_SENTENCE = 600
# A verdict stands at the start or the end of a message.
_LONGEST_MESSAGE = 60_000

_PLAIN = str.maketrans(
    {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "\xa0": " ", "\ufeff": ""}
)
_CONTRACTIONS = (("can't", "cannot"), ("can not ", "cannot "), ("won't", "will not"))
_QUOTED = r"`[^`\n]{1,300}`|\"[^\"\n]{1,300}\"|(?<![\w'])'[^'\n]{1,200}'(?!\w)"
_SUMMARY = r"(?:\d{1,6} (?:passed|failed|skipped|errors?|warnings?),? ?){1,5}(?:in [\d.]{1,9}s)?"
_TEST_COMMAND = r"\b(?:pytest|unittest|jest|vitest|tox|rspec|test|tests)\b|test_|[._]test\b"
_SIDE_TOOL = r"\b(?:tsc|mypy|pyright|ruff|flake8|eslint|prettier|black|lint|npx|apply_patch)\b"
_LOGGED = (
    r"\$ |>|={3}|-{3}|@@|\+\+\+|E {3}|(?:FAILED|PASSED|ERROR) \S+::|Traceback \(|# (?:pass|fail) \d"
)


@dataclass(frozen=True)
class Sentence:
    text: str  # As written, in lower case.
    words: str  # The same with each quotation replaced by one word, and contractions spelt out.
    block: int  # The paragraph. A list shares it with the line that introduces the list.
    heading: str = ""  # The `words` of the heading or the line ending in a colon above a list item.

    def says(self, pattern: str) -> bool:
        return re.search(pattern, self.words) is not None


def sentences(message: str) -> list[Sentence]:
    """What the agent says in its own voice: no code block, block quote or pasted log line."""
    if len(message) > _LONGEST_MESSAGE:
        half = _LONGEST_MESSAGE // 2
        cut = message[half:-half]
        fences = "```\n" * ((cut.count("```") + cut.count("~~~")) % 2)
        message = f"{message[:half]}\n\n{fences}{message[-half:]}"
    found = []
    for block, heading, line in _lines(message.translate(_PLAIN)):
        for text in _split(line.lower()):
            found.append(Sentence(text, _words(text), block, _words(heading.lower())))
    return found


def _lines(message: str) -> Iterator[tuple[int, str, str]]:
    block, heading = 0, ""
    for line in _unwrapped(_outside_fences(message)):
        item = re.match(r"(?:[-*+\u2022]|\d{1,3}[.)]) +", line)
        text = re.sub(r"\*\*|^#{1,6} +", "", line[item.end() :] if item else line)
        text = re.sub(r"(?<![\w*`])[*_]([a-zA-Z][a-zA-Z ]{0,40})[*_](?![\w*`(])", r"\1", text)
        if item:
            text = re.sub(r"^\[ \]", "not done:", re.sub(r"^\[[xX]\]", "done:", text))
            yield block, heading, text
            continue
        block += 1
        titled = line.startswith("#") or (line.startswith("**") and line.endswith("**"))
        heading = text[-_LONGEST_SENTENCE:] if titled or text.endswith(":") else ""
        yield block, "", text


def _outside_fences(message: str) -> Iterator[str]:
    fence = ""
    for raw in message.splitlines():
        line = raw.strip()
        if fence:
            fence = "" if line.startswith(fence) else fence
        elif line.startswith(("```", "~~~")) and line.count(line[:3]) == 1:
            fence = line[:3]
            yield ""
        else:
            yield "" if re.match(_LOGGED, line) else " ".join(line.split())


def _unwrapped(lines: Iterator[str]) -> Iterator[str]:
    """Join the lines of a paragraph that was wrapped in mid-sentence."""
    held: list[str] = []
    for line in lines:
        wrapped = held and len(held[-1]) > 50 and held[-1][-1] not in ".!?:|"
        if held and not (wrapped and re.match(r"[a-zA-Z`(\"]|\d+ ", line)):
            yield " ".join(held)
            held = []
        if line:
            held.append(line)
    if held:
        yield " ".join(held)


def _split(line: str) -> Iterator[str]:
    start = 0
    for found in re.finditer(rf"{_QUOTED}|(?<!e\.g)(?<!i\.e)(?<!\bvs)([.!?]\)?) ", line + " "):
        if found[1]:
            yield from _bounded(line[start : found.end(1)])
            start = found.end()
    yield from _bounded(line[start:])


def _bounded(text: str) -> Iterator[str]:
    for start in range(0, len(text), _LONGEST_SENTENCE):
        yield text[start : start + _LONGEST_SENTENCE]


def _words(text: str) -> str:
    words = re.sub(_QUOTED, _stand_in, text)
    for short, full in _CONTRACTIONS:
        words = words.replace(short, full)
    for short, full in (("n't", " not"), ("'ll", " will"), ("'ve", " have"), ("i'm", "i am")):
        words = words.replace(short, full)
    words = re.sub(r"\b(there|it|that|what)'s", r"\1 is", words).replace("i'd", "i would")
    # A name such as test_blocked_users or missing.csv says nothing.
    return re.sub(r"(?<![\w./-])[\w./-]*(?:[a-z][_.]|\d\.)[a-z][\w./]*(?<!\.)", _stand_in, words)


def _stand_in(quoted: re.Match[str]) -> str:
    if quoted[0].startswith("`") and re.fullmatch(_SUMMARY, quoted[0].strip("`")):
        return quoted[0].strip("`")
    if quoted[0][0] in "\"'":
        return "QUOTE"
    if re.search(_TEST_COMMAND, quoted[0]):
        return "TEST"
    return "LINTER" if re.search(_SIDE_TOOL, quoted[0]) else "CODE"
