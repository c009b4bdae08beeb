from collections import defaultdict, deque
from datetime import date

from reconcile.references import normalise

WINDOW_DAYS = 3


def match(lines: list[dict], entries: list[dict]) -> dict[str, str]:
    """The id of the entry for each line that has one, by line id."""
    queues = defaultdict(deque)
    for position, entry in enumerate(entries):
        day = _day(entry)
        for group in _groups(entry):
            queues[group, day].append(position)
    pairs, used = {}, set()
    for line in lines:
        for group in _groups(line):
            position = _nearest(queues, group, _day(line), used)
            if position is not None:
                used.add(position)
                pairs[line["id"]] = entries[position]["id"]
                break
    return pairs


def _day(row: dict) -> int:
    return date.fromisoformat(row["date"]).toordinal()


def _groups(row: dict) -> list:
    """Where to look for a partner, best first."""
    reference = normalise(row["reference"])
    return [(row["cents"], reference), row["cents"]] if reference else [row["cents"]]


def _nearest(queues: dict, group, day: int, used: set[int]) -> int | None:
    for apart in range(WINDOW_DAYS + 1):
        heads = []
        for other in {day - apart, day + apart}:
            queue = queues.get((group, other))
            while queue and queue[0] in used:
                queue.popleft()
            if queue:
                heads.append(queue[0])
        if heads:
            return min(heads)
    return None
