"""Where the marks of the leaderboard's charts go. The templates draw them."""

import math
from dataclasses import dataclass

from redhand.report.records import AgentSummary, Reliability, Report
from redhand.report.units import dollars

_MOST_TICKS = 6
_LABEL_HEIGHT = 14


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


CURVE_FRAME = Frame(220, 130)
COST_FRAME = Frame(440, 280, margin_right=24)


@dataclass(frozen=True)
class Curve:
    agent: AgentSummary
    marks: list[tuple[float, Reliability]]  # With its x.
    ticks: list[tuple[float, str]]


@dataclass(frozen=True)
class Dot:
    agent: AgentSummary
    point: Reliability
    x: float
    label_y: float


@dataclass(frozen=True)
class Scatter:
    dots: list[Dot]
    ticks: list[tuple[float, str]]


def curves(report: Report) -> list[Curve]:
    """One small chart an agent, on shared axes; none if no task was attempted twice."""
    longest = max((len(agent.reliability) for agent in report.agents), default=0)
    if longest < 2:
        return []
    xs = {k: CURVE_FRAME.x((k - 1) / (longest - 1)) for k in range(1, longest + 1)}
    ticks = [(xs[k], str(k)) for k in range(1, longest + 1, math.ceil(longest / _MOST_TICKS))]
    return [
        Curve(agent, [(xs[point.k], point) for point in agent.reliability], ticks)
        for agent in report.agents
        if agent.reliability
    ]


def cost_scatter(report: Report) -> Scatter | None:
    """Cost against pass^k; None if nothing was spent."""
    rows = [(a, point, a.mean_cost_usd or 0.0) for a in report.agents if (point := a.at(report.k))]
    dearest = max((cost for *_, cost in rows), default=0.0)
    if dearest <= 0:
        return None
    step = _round_up(dearest / 4)
    steps = math.ceil(dearest / step)
    dots: list[Dot] = []
    for agent, point, cost in sorted(rows, key=lambda row: row[1].pass_hat.value):
        x, y = COST_FRAME.x(cost / (step * steps)), COST_FRAME.y(point.pass_hat.value)
        dots.append(Dot(agent, point, x, _free_height(y, x, dots)))
    ticks = [(COST_FRAME.x(n / steps), dollars(n * step)) for n in range(steps + 1)]
    return Scatter(dots, ticks)


def _round_up(value: float) -> float:
    scale = 10.0 ** math.floor(math.log10(value))
    return next((factor * scale for factor in (1, 2, 5) if factor * scale >= value), 10 * scale)


def _free_height(y: float, x: float, placed: list[Dot]) -> float:
    """The nearest height to `y` at which a label covers no other."""
    taken = [dot.label_y for dot in placed if abs(dot.x - x) < COST_FRAME.width / 2]
    shifts = sorted(range(-COST_FRAME.height, COST_FRAME.height), key=abs)
    heights = (y + shift for shift in shifts if COST_FRAME.y(1) <= y + shift <= COST_FRAME.y(0))
    return next((h for h in heights if all(abs(h - t) >= _LABEL_HEIGHT for t in taken)), y)
