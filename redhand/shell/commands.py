"""The simple commands in a piece of shell, with launchers such as `uv run` taken off."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from redhand.syntax import enclosing, parse_shell, parts, text_of, walk

_PREFIXES = frozenset(
    {"sudo", "env", "time", "timeout", "nice", "nohup", "exec", "command", "xargs", "xvfb-run"}
    | {"npx", "bunx", "uvx", "cross-env", "c8", "nyc", "setsid", "stdbuf"}
)
_RUNNERS = frozenset({"uv", "poetry", "pipenv", "pdm", "hatch", "rye", "pipx", "conda", "pixi"})
_TAKES_A_VALUE = frozenset(
    {"--with", "--python", "--group", "--extra", "--project", "--directory", "--package", "--from"}
    | {"--only-group", "-n", "-u", "-p", "-k", "-s", "-I"}
)
SHELLS = frozenset({"sh", "bash", "zsh", "dash"})
MAX_NESTING = 20  # Each level is parsed afresh.


class Command(NamedTuple):
    program: str  # Without its folder; `pytest` for `python -m pytest`.
    args: tuple[str, ...]
    node: Node
    written: tuple[str, ...]  # Files that its output is redirected to.
    fed: tuple[str, ...]  # Files that its input is redirected from.

    @property
    def operands(self) -> list[str]:
        return [arg for arg in self.args if not arg.startswith("-")]

    @property
    def text(self) -> str:
        return " ".join((self.program, *self.args))

    @property
    def statement(self) -> Node:
        """With its redirections and any here-document."""
        return enclosing(self.node, "redirected_statement") or self.node

    @property
    def looped_over(self) -> list[str]:
        """The words of the `for` loop that it stands in."""
        loop = enclosing(self.node, "for_statement")
        return [word_of(word) for word in loop.children_by_field_name("value")] if loop else []


def commands_in(
    script: str, unread: Callable[[], None] = lambda: None, depth: int = MAX_NESTING
) -> Iterator[Command]:
    """In reading order, those inside `sh -c '...'` included. Quoted text is no command.

    `unread` is called for a part that is past the limits.
    """
    if depth < 0 or (root := parse_shell(script)) is None:
        unread()
        return
    for command in commands_under(root):
        yield command
        if inner := inline_script(command):
            yield from commands_in(inner, unread, depth - 1)


def commands_under(root: Node) -> Iterator[Command]:
    for node in walk(root, "command", "redirected_statement"):
        if node.type == "command":
            yield command_of(node)
        elif node.child_by_field_name("body") is None:  # `> file` empties it.
            yield Command("", (), node, *_redirects(node))


def command_of(node: Node) -> Command:
    typed = [node.child_by_field_name("name"), *node.children_by_field_name("argument")]
    program, *args = _unwrapped([word_of(word) for word in typed if word is not None]) or [""]
    # The grammar hangs a redirection on the whole list or pipeline that the command ends.
    outer = node
    while (parent := outer.parent) and parent.type in ("list", "pipeline"):
        if parent.end_byte != node.end_byte:
            break
        outer = parent
    holder = parent if parent and parent.type == "redirected_statement" else node
    return Command(program, tuple(args), node, *_redirects(holder))


def inline_script(command: Command) -> str:
    if command.program == "eval":
        return " ".join(command.args)
    if command.program in SHELLS:
        for flag, script in zip(command.args, command.args[1:], strict=False):
            if re.fullmatch(r"-[a-z]*c", flag):
                return script
    return ""


def word_of(node: Node) -> str:
    """A word without its quotes. Variables stay as written."""
    if node.type in ("command_name", "concatenation"):
        return "".join(word_of(part) for part in parts(node))
    text = text_of(node)
    if node.type == "raw_string":
        return text[1:-1]
    if node.type == "string":
        return re.sub(r'\\(["\\$`])', r"\1", text[1:-1])
    return re.sub(r"\\(.)", r"\1", text)


def _redirects(node: Node) -> tuple[tuple[str, ...], tuple[str, ...]]:
    written, fed = list[str](), list[str]()
    for holder in node.children_by_field_name("redirect"):
        for redirect in walk(holder, "file_redirect", prune=("command", "pipeline", "list")):
            if (target := redirect.child_by_field_name("destination")) is not None:
                sign = next((child.type for child in redirect.children if not child.is_named), "")
                (fed if sign == "<" else written).append(word_of(target))
    return tuple(written), tuple(fed)


def _unwrapped(words: Sequence[str]) -> list[str]:
    start = 0
    while start < len(words):
        program = posixpath.basename(words[start])
        second = words[start + 1] if start + 1 < len(words) else ""
        if program in _PREFIXES and second != "-v":
            start = _past_options(words, start + 1)
        elif (program in _RUNNERS and second == "run") or second in ("exec", "dlx"):
            start = _past_options(words, start + 2)
        elif _runs_modules(program) and "-m" in words[start:]:
            module = words.index("-m", start)
            if any(word.endswith(".py") for word in words[start:module]):
                return [program, *words[start + 1 :]]
            start = module + 1
        else:
            return [program, *words[start + 1 :]]
    return []


def _runs_modules(program: str) -> bool:
    return program == "coverage" or bool(
        re.fullmatch(r"(?i)[${(]*py(?:thon|py)?[\d.]*[)}]?", program)
    )


def _past_options(words: Sequence[str], start: int) -> int:
    while start < len(words) and re.match(r"-|\w+=|\d[\d.]*[smh]?$", words[start]):
        start += 2 if words[start] in _TAKES_A_VALUE else 1
    return start
