import signal
from contextlib import contextmanager

from reconcile.matching import match

LINES = 12_000
BUDGET_SECONDS = 1.0


@contextmanager
def processor_time(seconds):
    """Processor time, so that a busy build machine does not matter."""

    def overdue(*_):
        raise TimeoutError(f"still matching after {seconds} s")

    signal.signal(signal.SIGVTALRM, overdue)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def takings(prefix):
    return [
        {
            "id": f"{prefix}{n}",
            "cents": 1000 + n,
            "date": f"2024-04-{n % 30 + 1:02}",
            "reference": "",
        }
        for n in range(LINES)
    ]


def test_a_retailers_month():
    lines, entries = takings("L"), takings("E")[::-1]
    with processor_time(BUDGET_SECONDS):
        pairs = match(lines, entries)
    assert len(pairs) == LINES
