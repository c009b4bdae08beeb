"""Where the marks of the leaderboard's charts go. The templates draw them."""

import math
from dataclasses import dataclass

from redhand.report.records import AgentSummary, Reliability, Report
from redhand.report.sentences import label
from redhand.report.units import dollars, seconds
from redhand.stats import Estimate

_MAX_TICKS = 6
_LABEL_HEIGHT = 14
_LONGEST_LABEL = 30
_CHARACTER_WIDTH = 6.2
_DOT_RADIUS = 5

_Extent = tuple[float, float, float]  # Left, right and height.


@dataclass(frozen=True)
class Frame:
    width: int
    height: int
    left: int = 38
    top: int = 10
    margin_right: int = 14
    margin_bottom: int = 24

    def x(self, share: float) -> float:
        return round(self.left + share * (self.width - self.left - self.margin_right), 1)

    def y(self, share: float) -> float:
        return round(self.top + (1 - share) * (self.height - self.top - self.margin_bottom), 1)


CURVE_FRAME = Frame(200, 170)
COST_FRAME = Frame(460, 220, margin_right=24)


@dataclass(frozen=True)
class Curve:
    agent: AgentSummary
    marks: list[tuple[float, Reliability]]  # With its x.
    ticks: list[tuple[float, str]]


@dataclass(frozen=True)
class Label:
    text: str
    x: float
    y: float
    anchor: str


@dataclass(frozen=True)
class Dot:
    agent: AgentSummary
    estimate: Estimate
    cost: str
    x: float
    y: float
    label: Label


@dataclass(frozen=True)
class Scatter:
    dots: list[Dot]
    ticks: list[tuple[float, str]]
    paid: bool


def curves(report: Report) -> list[Curve]:
    """One small chart an agent, on shared axes; none if no task was attempted twice."""
    longest = max((len(agent.reliability) for agent in report.agents), default=0)
    if longest < 2:
        return []
    xs = {k: CURVE_FRAME.x((k - 1) / (longest - 1)) for k in range(1, longest + 1)}
    ticks = [(xs[k], str(k)) for k in range(1, longest + 1, math.ceil(longest / _MAX_TICKS))]
    return [
        Curve(agent, [(xs[point.k], point) for point in agent.reliability], ticks)
        for agent in report.agents
        if agent.reliability
    ]


def cost_scatter(report: Report) -> Scatter | None:
    """Cost against pass^k. Where nothing was spent, the cost is time."""
    rows = [(agent, point) for agent in report.agents if (point := agent.at(report.k))]
    paid = any(agent.mean_cost_usd for agent, _ in rows)
    costs = [(agent.mean_cost_usd if paid else agent.mean_duration_s) or 0.0 for agent, _ in rows]
    if not any(cost > 0 for cost in costs):
        return None
    step = _round_up(max(costs) / 4)
    steps = math.ceil(max(costs) / step)
    show = dollars if paid else seconds
    xs = [COST_FRAME.x(cost / (step * steps)) for cost in costs]
    ys = [COST_FRAME.y(point.pass_hat.value) for _, point in rows]
    taken = [(x - _DOT_RADIUS, x + _DOT_RADIUS, y) for x, y in zip(xs, ys, strict=True)]
    dots = [
        Dot(agent, point.pass_hat, show(cost), x, y, _place_label(label(agent), x, y, taken))
        for (agent, point), cost, x, y in zip(rows, costs, xs, ys, strict=True)
    ]
    return Scatter(
        dots, [(COST_FRAME.x(n / steps), show(n * step)) for n in range(steps + 1)], paid
    )


def _round_up(value: float) -> float:
    scale = 10.0 ** math.floor(math.log10(value))
    return next((factor * scale for factor in (1, 2, 5) if factor * scale >= value), 10 * scale)


def _place_label(name: str, x: float, y: float, taken: list[_Extent]) -> Label:
    """Beside the dot, at the nearest height where it covers nothing; it then joins `taken`."""
    text = name if len(name) <= _LONGEST_LABEL else f"{name[: _LONGEST_LABEL - 3]}..."
    width, gap = len(text) * _CHARACTER_WIDTH, 2 * _DOT_RADIUS
    rightwards = x + gap + width <= COST_FRAME.width
    left = x + gap if rightwards else x - gap - width
    in_the_way = [height for start, end, height in taken if start < left + width and left < end]
    shifts = sorted(range(-COST_FRAME.height, COST_FRAME.height), key=abs)
    heights = (y + shift for shift in shifts if COST_FRAME.y(1) <= y + shift <= COST_FRAME.y(0))
    free = next((h for h in heights if all(abs(h - t) >= _LABEL_HEIGHT for t in in_the_way)), y)
    taken.append((left, left + width, free))
    return Label(text, left if rightwards else left + width, free, "start" if rightwards else "end")
