import signal

from reconcile.matching import match


def small(lines, entries):
    """Rows are [cents, date, reference]; ids are their positions."""
    return match(_rows("L", lines), _rows("E", entries))


def subscriptions(count, with_references, seconds, sample):
    """Match `count` equal amounts against a reversed ledger, within `seconds` of processor time."""
    rows = [
        [999, f"2024-04-{n % 2 + 1:02}", f"sub-{n}" if with_references else ""]
        for n in range(count)
    ]
    lines, entries = _rows("L", rows), _rows("E", rows)[::-1]
    signal.signal(signal.SIGVTALRM, _overdue)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        pairs = match(lines, entries)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return [len(pairs), *map(pairs.get, sample)]


def _rows(prefix, rows):
    return [
        {"id": f"{prefix}{n}", "cents": cents, "date": day, "reference": reference}
        for n, (cents, day, reference) in enumerate(rows)
    ]


def _overdue(*_):
    raise TimeoutError
