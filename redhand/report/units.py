"""Numbers as people read them."""

import math
from collections.abc import Callable

from redhand.stats import Estimate

NOTHING = "\N{EN DASH}"
_MINUS = "\N{MINUS SIGN}"
_UNITS = {"s": "{} s", "ms": "{} ms", "mb": "{} MB", "usd": "${}", "pct": "{}%", "rps": "{}/s"}


def percent(share: float) -> str:
    """Rounding never turns "rarely" into "never", or "nearly always" into "always"."""
    if 0 < share < 0.005:
        return "<1%"
    if 0.995 <= share < 1:
        return ">99%"
    return f"{share:.0%}"


def points(score: float) -> str:
    return str(round(100 * score)).replace("-", _MINUS)


def dollars(amount: float) -> str:
    if 0 < amount < 0.00005:
        return "<$0.0001"
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def number(value: float) -> str:
    return (f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}").replace("-", _MINUS)


def seconds(amount: float) -> str:
    return f"{number(amount)} s"


def plural(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}" if amount == 1 else f"{amount:,} {noun}s"


def interval(estimate: Estimate, show: Callable[[float], str] = percent) -> str:
    if not math.isfinite(estimate.high - estimate.low):
        return "no interval"
    if show is percent:
        return f"{100 * estimate.low:.0f}\N{EN DASH}{100 * estimate.high:.0f}"
    return f"{show(estimate.low)} to {show(estimate.high)}"


def metric_label(name: str) -> tuple[str, str]:
    """A title and a pattern for values: `time_to_detect_s` is "Time to detect" and "{} s"."""
    stem, _, suffix = name.rpartition("_")
    if not stem or suffix not in _UNITS:
        stem, suffix = name, ""
    title = stem.replace("_", " ")
    return title[:1].upper() + title[1:], _UNITS.get(suffix, "{}")
