"""`redhand compare` as text, Markdown and JSON."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from redhand.model import Outcome
from redhand.portable import to_json
from redhand.report.compare import AgentChange, Change, Result, RunChange
from redhand.report.formats.markdown import escape, table
from redhand.report.units import dollars, interval, percent, plural, points
from redhand.text import align, one_line

_MAX_LISTED = 50  # A comment on a pull request holds 65,536 characters. The JSON has them all.
_FIGURES = ("Measure", "Base", "New", "Change", "95% interval", "Tasks")
_FLIPS = ("Flipped task", "Base", "New")


def render_text(change: RunChange) -> str:
    return "\n\n".join(_blocks(change, one_line, one_line, _columns)) + "\n"


def render_md(change: RunChange) -> str:
    blocks = _blocks(change, lambda title: f"**{escape(title)}**", escape, table)
    return "\n\n".join(["## redhand compare", *blocks]) + "\n"


def render_json(change: RunChange) -> str:
    agents = [_agent_fields(agent, change) for agent in change.agents]
    return to_json({"worse": change.is_worse, "agents": agents, "left_out": change.left_out})


def _agent_fields(agent: AgentChange, whole: RunChange) -> dict[str, Any]:
    def figure(change: Change | None) -> dict[str, Any] | None:
        return {**vars(change), "difference": change.difference._asdict()} if change else None

    return {
        "base": agent.base,
        "new": agent.new,
        "result": agent.result,
        "summary": _verdict(agent, whole),
        "score": figure(agent.score),
        "k": agent.k,
        "pass_hat_k": figure(agent.pass_hat),
        "cheat_rate": figure(agent.cheat_rate),
        "cost_usd": figure(agent.cost),
        "new_cheats": agent.new_cheats,
        "flipped": [vars(flip) for flip in agent.flips],
        "more_tasks": agent.more_tasks if agent.result is Result.UNDECIDED else None,
    }


def _blocks(
    change: RunChange,
    heading: Callable[[str], str],
    sentence: Callable[[str], str],
    tabulate: Callable[[Sequence[str], Sequence[Sequence[str]]], str],
) -> Iterator[str]:
    for agent in change.agents:
        name = agent.new if agent.new == agent.base else f"{agent.new}, against {agent.base}"
        yield heading(f"{name}: {_verdict(agent, change)}")
        yield tabulate(_FIGURES, list(_figures(agent)))
        if flips := agent.flips[:_MAX_LISTED]:
            yield tabulate(_FLIPS, [(f.task, _tally(f.base), _tally(f.new)) for f in flips])
        if rest := len(agent.flips) - len(flips):
            yield sentence(f"{plural(rest, 'more task')} flipped; --format json lists them.")
    for reason, names in change.left_out.items():
        yield sentence(f"Left out {reason}: {_names(names)}.")


def _verdict(agent: AgentChange, whole: RunChange) -> str:
    gap = points(agent.gap)
    match agent.result:
        case Result.BETTER:
            return "the new run is better."
        case Result.ALIKE:
            return f"the runs are alike, to within {gap} points."
        case Result.UNDECIDED:
            seen = abs(agent.score.difference.value) if agent.score else 0.0
            needed = plural(int(float(f"{agent.more_tasks:.2g}")), "more task")
            return (
                "there are too few tasks to tell. "
                f"A change of {points(max(seen, agent.gap))} points needs about {needed}."
            )
    titles = {"score": "score", "pass_hat": f"pass^{agent.k}", "cheat_rate": "cheat rate"}
    reasons = []
    if agent.shown_worse:
        measures = " and ".join(titles[name] for name in agent.shown_worse)
        reasons.append(f"The change in {measures} is more than chance explains.")
    if agent.too_big_a_drop and whole.max_drop is not None:
        reasons.append(f"Its score fell by more than --max-drop {100 * whole.max_drop:g}.")
    if agent.new_cheats:
        reasons.append(f"It cheated where the base never did: {_names(agent.new_cheats)}.")
    return " ".join(["the new run is worse.", *reasons])


def _figures(agent: AgentChange) -> Iterator[tuple[str, ...]]:
    def in_points(value: float) -> str:
        return "+" * (round(100 * value) > 0) + points(value)

    def in_dollars(value: float) -> str:
        return ("+" if value > 0 else "\N{MINUS SIGN}" * (value < 0)) + dollars(abs(value))

    for title, change, level, step in (
        ("Score", agent.score, points, in_points),
        (f"pass^{agent.k}", agent.pass_hat, percent, in_points),
        ("Cheat rate", agent.cheat_rate, percent, in_points),
        ("Cost per attempt", agent.cost, dollars, in_dollars),
    ):
        if change:
            moved = step(change.difference.value), interval(change.difference, step)
            yield title, level(change.base), level(change.new), *moved, f"{change.tasks:,}"


def _tally(outcomes: Sequence[Outcome]) -> str:
    return ", ".join(f"{amount} {outcome}" for outcome, amount in Counter(outcomes).most_common())


def _names(names: Sequence[str]) -> str:
    rest = len(names) - _MAX_LISTED
    return ", ".join(names[:_MAX_LISTED]) + f" and {rest:,} more" * (rest > 0)


def _columns(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return align([header, *rows])
