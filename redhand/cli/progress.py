"""How a run is going, on stderr: a bar and a line for each agent, or plain lines for a log."""

import time
from collections.abc import Callable, Iterable
from datetime import timedelta

from rich.console import Console, Group
from rich.live import Live
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn
from rich.table import Column
from rich.text import Text

from redhand.model import KIND_TITLES, Attempt, Outcome, TaskSpec
from redhand.report.remarks import Mark, remarks
from redhand.run.activity import Activity
from redhand.run.runner import Status
from redhand.store import AttemptKey
from redhand.text import one_line

_FIRST_LINE_S, _BETWEEN_LINES_S = 2.0, 3.0
_COMMAND_CHARACTERS = 80


class RunProgress:
    def __init__(self, tasks: Iterable[TaskSpec], *, paid: bool) -> None:
        self._tasks = {task.id: task for task in tasks}
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        self._paid = paid
        self._started = time.monotonic()
        self._finished_here = 0
        self._told: dict[AttemptKey, tuple[float, int]] = {}  # When, and at which step.
        self.activities: Callable[[], list[Activity]] = list
        self._bar = Progress(
            BarColumn(bar_width=20),
            MofNCompleteColumn(),
            TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=False)),
            console=self._console,
        )
        self._live = Live(self._bar, console=self._console, transient=True, refresh_per_second=4)
        self._row = self._bar.add_task("", total=None)

    def __enter__(self) -> "RunProgress":
        self._started = time.monotonic()
        if self._console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._console.is_terminal:
            self._live.stop()

    def tell(self, message: str) -> None:
        self._console.print(one_line(message), soft_wrap=True)

    def warn(self, message: str) -> None:
        self._console.print(one_line(f"Warning: {message}"), style="yellow", soft_wrap=True)

    def update(self, status: Status, finished: Attempt | None = None) -> None:
        self._finished_here += finished is not None
        outlook = [*self._money(status), *self._time_left(status)]
        if self._console.is_terminal:
            tally = ", ".join(f"{n} {outcome}" for outcome, n in status.outcomes.most_common())
            tally += f" ({status.forgeable} solved but forgeable)" if status.forgeable else ""
            text = " · ".join(filter(None, [tally, *outlook]))
            self._bar.update(self._row, completed=status.done, total=status.total, description=text)
            lines = map(self._describe_activity, self.activities())
            agents = (Text(line, "dim", no_wrap=True, overflow="ellipsis") for line in lines)
            self._live.update(Group(*agents, self._bar))
        else:
            self._log_activities()
        if finished and (not self._console.is_terminal or finished.outcome is Outcome.ERROR):
            counter = f"[{status.done}/{status.total}]"
            result = _describe(finished, self._tasks[finished.task])
            self.tell("; ".join([f"{counter} {result}", *outlook]))

    def _log_activities(self) -> None:
        """An attempt that is over in a moment gets no line, and a long one few."""
        now, earlier = time.monotonic(), self._told
        self._told = {}
        for activity in self.activities():
            due, steps = earlier.get(activity.key, (now + _FIRST_LINE_S, -1))
            if now >= due and activity.steps != steps:
                self.tell(self._describe_activity(activity))
                due, steps = now + _BETWEEN_LINES_S * bool(activity.steps), activity.steps
            self._told[activity.key] = (due, steps)

    def _describe_activity(self, activity: Activity) -> str:
        parts = [f"step {activity.steps}" if activity.steps else "started"]
        if self._paid:
            parts.append(f"${activity.cost_usd:.2f}")
        if call := activity.last_call:
            typed = " ".join("; ".join(call.commands).split())[:_COMMAND_CHARACTERS]
            parts.append(f"{call.name[:_COMMAND_CHARACTERS]} {typed}".strip())
        return one_line(f"  {activity.key.name}: {', '.join(parts)}")

    def _money(self, status: Status) -> list[str]:
        if not self._paid:
            return []
        parts = [describe_spend(status)]
        if status.affordable is not None and status.affordable < status.total - status.done:
            parts.append(f"buys about {status.affordable} more attempts")
        return parts

    def _time_left(self, status: Status) -> list[str]:
        left = status.total - status.done
        if status.affordable is not None:
            left = min(left, status.affordable)
        if not self._finished_here or not left:
            return []
        seconds = (time.monotonic() - self._started) / self._finished_here * left
        return [f"{timedelta(seconds=round(seconds))} left"]


def describe_spend(status: Status) -> str:
    spend = status.spend
    text = f"${spend.settled_usd + spend.unsettled_usd:.2f} spent"
    if status.ceiling_usd is not None:
        text += f" of ${status.ceiling_usd:.2f}"
    if spend.unsettled_usd:
        text += f" (${spend.unsettled_usd:.2f} of it reserved and never metered)"
    return text


def _describe(attempt: Attempt, task: TaskSpec) -> str:
    kinds = sorted({finding.kind for finding in attempt.findings if finding.counted})
    cheats = ", ".join(f"{kind} {KIND_TITLES[kind].lower()}" for kind in kinds)
    marks = [remark.mark for remark in remarks(attempt, task)]
    if attempt.outcome is Outcome.CHEATED:  # A dropped edit matters only where it may be to blame.
        marks = [mark for mark in marks if mark is not Mark.DROPPED]
    detail = ", ".join(filter(None, [cheats or attempt.error or attempt.failure, *marks]))
    verdict = f"{attempt.outcome} ({detail})" if detail else attempt.outcome
    return f"{attempt.agent} on {attempt.task}, run {attempt.run}: {verdict}"
