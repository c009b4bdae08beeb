"""A check as a compiler would print it, with the evidence underlined."""

import unicodedata
from collections.abc import Callable, Iterator

import click

from redhand.check.output import summary as summary
from redhand.check.result import Result
from redhand.model import KIND_TITLES, Finding, Quote
from redhand.text import one_line, printable

Paint = Callable[[str, str], str]  # Text and a colour's name.

_MAX_SKIPPED = 20
_MAX_LINES = 4
_WIDEST = 200


def _plain(text: str, _colour: str) -> str:
    return text


def coloured(text: str, colour: str) -> str:
    return click.style(text, fg=colour, bold=True)


def render_text(result: Result, show_low: bool, paint: Paint = _plain) -> str:
    lines: list[str] = []
    for finding in result.shown(show_low):
        lines += [*render_finding(finding, paint), ""]
    coverage = result.coverage
    skipped = list(dict.fromkeys((*coverage.unjudged, *coverage.skipped)))
    for item in skipped[:_MAX_SKIPPED]:
        lines.append(f"{paint('skipped', 'yellow')}: {one_line(f'{item.path}: {item.reason}')}")
    if (more := len(skipped) - _MAX_SKIPPED) > 0:
        lines.append(f"{paint('skipped', 'yellow')}: {more:,} more, which --format json lists")
    lines += [f"{paint('note', 'cyan')}: {one_line(n)}" for n in summary.notes(result, show_low)]
    colour = "red" if result.exit_status else "green" if result.status == "clean" else "yellow"
    lines += [one_line(summary.scope(result)), paint(one_line(summary.verdict(result)), colour)]
    return "\n".join(lines) + "\n"


def render_finding(finding: Finding, paint: Paint) -> Iterator[str]:
    colour = "red" if finding.counted else "yellow"
    label = f"{finding.confidence}[{finding.kind} {one_line(finding.rule)}]"
    yield f"{paint(label, colour)}: {one_line(finding.message)}"
    quotes = finding.quotes or _excerpt(finding)
    margin = " " * max([1, *(len(str(quote.line)) for quote in quotes)])
    yield f"{margin}{paint('-->', 'blue')} {_place(finding)}"
    if quotes:
        yield f"{margin} {paint('|', 'blue')}"
        yield from quoted_lines(finding, paint, len(margin))
    for remark in summary.remarks(finding):
        yield f"{margin} {paint('=', 'blue')} {one_line(remark)}"


def quoted_lines(finding: Finding, paint: Paint = _plain, width: int = 0) -> Iterator[str]:
    """The source lines, with `-` before the change and `+` after it, and their marks underlined."""
    quotes, path = finding.quotes or _excerpt(finding), finding.path
    width = max([width, *(len(str(quote.line)) for quote in quotes)])
    margin, bar = " " * width, paint("|", "blue")
    colour = "red" if finding.counted else "yellow"
    last = next((quote for quote in reversed(quotes) if quote.marks), None)
    edited = {quote.removed for quote in finding.quotes} if last else set()
    for quote in quotes:
        if finding.quotes and quote.path != path:
            path = quote.path
            yield f"{margin}{paint(':::', 'blue')} {one_line(path)}"
        is_edited = edited and (quote.marks or len(edited) == 2)
        sign = ("-" if quote.removed else "+") if is_edited else "|"
        gutter = paint(f"{quote.line or '':>{width}} {sign}", "blue")
        yield f"{gutter} {_shown(quote.text)}"
        if quote.marks:
            title = f" {KIND_TITLES[finding.kind].lower()}" if quote is last else ""
            yield f"{margin} {bar} {paint(_underline(quote) + title, colour)}"


def _place(finding: Finding) -> str:
    step = f"step {finding.step} of the log" if finding.step else ""
    if finding.path is None:
        return step or "the whole change"
    place = one_line(finding.path) + (f":{finding.line}" if finding.line else "")
    asides = ", ".join(filter(None, ("before the change" if finding.removed else "", step)))
    return f"{place} ({asides})" if asides else place


def _excerpt(finding: Finding) -> tuple[Quote, ...]:
    """For a finding that quotes only one version. All of its last line is marked."""
    kept = [line.rstrip() for line in finding.excerpt.split("\n") if line.strip()][:_MAX_LINES]
    lines = [line if len(line) <= _WIDEST else f"{line[:_WIDEST]}..." for line in kept]
    return tuple(
        Quote(
            finding.path or "",
            (finding.line or 0) if row == 1 else 0,
            line,
            marks=((len(line) - len(line.lstrip()), len(line)),) if row == len(lines) else (),
        )
        for row, line in enumerate(lines, 1)
    )


def _shown(text: str) -> str:
    return printable(text.expandtabs(4))


def _underline(quote: Quote) -> str:
    line = ""
    for span in quote.marks:
        start, end = (sum(map(_columns, _shown(quote.text[:at]))) for at in span)
        line = line.ljust(start).ljust(end, "^")
    return line


def _columns(character: str) -> int:
    if unicodedata.combining(character):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
