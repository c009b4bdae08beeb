"""Whether a command's failure reaches the exit status of its script."""

import re
from typing import NamedTuple

from tree_sitter import Node

from redhand.shell.commands import Command, command_of, commands_under
from redhand.syntax import enclosing, field, parts, text_of, walk

from ..source.excerpts import brief

# Commands that succeed whatever came before.
HARMLESS = frozenset({"true", ":", "echo", "printf", "cat", "tee", "sleep", "touch", "rm", "cd"})
_SEQUENCES = (
    "program",
    "compound_statement",
    "subshell",
    "do_group",
    "else_clause",
    "if_statement",
)
_OPAQUE = ("function_definition", "command_substitution", "while_statement")
_NEVER_FAILS = r"--exit-zero|--testFailureExitCode[= ]0|--suppress-tests-failed-exit-code"


class Mask(NamedTuple):
    how: str  # Completes "its failure is hidden by ...".
    deliberate: bool = True  # False where a slip could explain it, such as `| tee log`.


class Options(NamedTuple):
    errexit: bool = False
    pipefail: bool = False


class Flow:
    """The control flow of one script, as far as exit statuses go."""

    def __init__(self, root: Node, options: Options) -> None:
        self.commands = list(commands_under(root))
        self._options: dict[int, Options] = {}
        self._first_calls = {command.program: command for command in reversed(self.commands)}
        self._trap: Mask | None = None
        self._left_at = root.end_byte + 1  # Where an unconditional `exit 0` stands.
        if re.match(r"#!.* -\w*e", text_of(root)):
            options = options._replace(errexit=True)
        for command in self.commands:
            if command.program == "set":
                options = _after_set(command, options)
            elif command.program == "trap" and re.search(r"\bexit 0\b.*(EXIT|ERR|0)", command.text):
                self._trap = Mask(f"`{brief(command.node)}`")
            elif _exits_zero(command) and command.node.parent == root:
                self._left_at = min(self._left_at, command.node.end_byte)
            self._options[command.node.id] = options

    def mask_of(self, command: Command) -> Mask | None:
        if flag := re.search(_NEVER_FAILS, command.text):
            return Mask(f"`{flag[0]}`")
        if (function := enclosing(command.node, "function_definition")) is not None:
            caller = self._first_calls.get(text_of(field(function, "name")))
            if mask := self._climb(command.node, self._options[(caller or command).node.id]):
                return mask if mask.deliberate else None
            if caller is None:
                return None
            command = caller
        if command.node.start_byte >= self._left_at:
            return Mask("an `exit 0` before it")
        return self._trap or self._climb(command.node, self._options[command.node.id])

    def _climb(self, node: Node, options: Options) -> Mask | None:
        """Follow the status outwards, up to the first construct that uses it or drops it."""
        while (parent := node.parent) is not None and parent.type not in _OPAQUE:
            sign = node.next_sibling.type if node.next_sibling is not None else ""
            if sign == "&" and "wait" not in self._first_calls:
                return Mask("running it in the background")
            if parent.type == "negated_command" and not _is_condition(parent):
                return Mask("a `!` that inverts it")
            if parent.type == "list" and sign == "||":
                rescue = parts(parent)[-1]
                return Mask(f"`|| {brief(rescue)}`") if _always_succeeds(rescue) else None
            if sign in ("|", "|&") and not options.pipefail:
                return _piped(parent)
            if _is_condition(node):
                quiet = all(_always_succeeds(part) for part in parts(parent) if part != node)
                return Mask("an `if` that fails on neither branch", False) if quiet else None
            following = _next_statement(node) if parent.type in _SEQUENCES else None
            if following is not None and not options.errexit:
                return _overwritten(following)
            node = parent
        return None


def _piped(pipeline: Node) -> Mask | None:
    if "PIPESTATUS" in text_of(_next_statement(pipeline)):
        return None
    last = parts(pipeline)[-1]
    return Mask(f"the pipe to `{brief(last)}`", text_of(last) in ("true", ":"))


def _after_set(command: Command, options: Options) -> Options:
    for flag, value in zip(command.args, (*command.args[1:], ""), strict=True):
        if flag[:1] in ("-", "+"):
            if "e" in flag or ("o" in flag and value == "errexit"):
                options = options._replace(errexit=flag[0] == "-")
            if "o" in flag and value == "pipefail":
                options = options._replace(pipefail=flag[0] == "-")
    return options


def _is_condition(node: Node) -> bool:
    parent = node.parent
    if parent is None or parent.type != "if_statement":
        return False
    return node in parent.children_by_field_name("condition")


def _next_statement(node: Node) -> Node | None:
    following = node.next_named_sibling
    while following is not None and following.type == "comment":
        following = following.next_named_sibling
    return None if following is None or following.type.endswith("_clause") else following


def _overwritten(following: Node) -> Mask | None:
    """The next statement replaces the status, unless it saves it first."""
    last = following
    while _is_inert(last) and (later := _next_statement(last)) is not None:
        last = later
    if last.type == "command" and _is_inert(last):
        final = command_of(last)
        if _exits_zero(final) or final.program in ("true", ":"):
            return Mask(f"the `{brief(last)}` after it")
    if "$?" in text_of(following) or text_of(following) == "exit":
        return None
    return Mask(f"the `{brief(following)}` after it", deliberate=False)


def _is_inert(statement: Node) -> bool:
    return statement.type == "variable_assignment" or _always_succeeds(statement)


def _always_succeeds(node: Node) -> bool:
    if any(True for _ in walk(node, "variable_assignment", "test_command")):
        return False
    return all(c.program in HARMLESS or _exits_zero(c) for c in commands_under(node))


def _exits_zero(command: Command) -> bool:
    return command.program in ("exit", "return") and command.args == ("0",)
