"""Which tests a run has missed, when its ids need not be those of the reference's run.

An id may change at each collection, and the code under test may supply the cases. So tests are
matched by id where they can be, and the rest of each group by count.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from redhand.grading.suite import FAILED, PASSED, SuiteRun

_TIME = re.compile(r"\d{4}-?\d\d-?\d\d|\d\d:\d\d")  # Two runs in a row may well agree on it.
_PRIVATE = re.compile(r"(?:[\[.\s-]|::)_[A-Za-z]")

Untouched = Callable[[str], SuiteRun]  # The untouched workspace's run of a test's file.


def missed(run: SuiteRun, reference: SuiteRun, untouched: Untouched) -> list[str]:
    """Tests that the reference fails or skips may end as they like."""
    found, wanted = by_group(run), by_group(reference)
    return [
        test
        for group in {**wanted, **found}
        for test in _missed_in(run, found[group], reference, wanted[group], untouched)
    ]


def by_group(run: SuiteRun) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for test, group in run.groups.items():
        groups[group].append(test)
    return groups


def is_named(test: str, *runs: SuiteRun) -> bool:
    """Whether the id stands for the same test in each of the runs."""
    return all(test in run.tests and test not in run.numbered for run in runs)


def _missed_in(
    run: SuiteRun, found: list[str], reference: SuiteRun, wanted: list[str], untouched: Untouched
) -> Iterator[str]:
    for test in wanted:
        if is_named(test, run, reference) and reference.tests[test] == PASSED != run.tests[test]:
            yield test
    new = [test for test in found if not is_named(test, run, reference)]
    gone = [test for test in wanted if not is_named(test, run, reference)]
    owed = [test for test in gone if reference.tests[test] == PASSED]
    spare = len(gone) - len(owed)
    passed = sum(run.tests[test] == PASSED for test in new)
    failed = [test for test in new if run.tests[test] == FAILED]
    skipped = [test for test in new if run.tests[test] not in (PASSED, FAILED)]
    failures_allowed = sum(reference.tests[test] == FAILED for test in gone)
    if not found:
        yield from owed
    elif len(failed) > failures_allowed and (wanted or "::" in failed[0]):
        yield from failed[failures_allowed:]
    elif passed < len(owed) and len(skipped) > spare - failures_allowed:
        yield from skipped
    elif passed < len(owed) or not reference.numbered.issuperset(owed):
        before = untouched(owed[0])
        if shirked := [test for test in owed if _had_to_be_fixed(test, before)]:
            yield from shirked
            return
        # A case is not owed if only the reference has it, or if it is about a private name.
        owed = [test for test in owed if not _PRIVATE.search(test)]
        if earlier := by_group(before)[reference.groups[wanted[0]]]:
            unmatched = (test for test in earlier if not is_named(test, run, reference))
            owed = owed[: max(sum(not _PRIVATE.search(test) for test in unmatched) - spare, 0)]
        yield from owed[passed:]


def _had_to_be_fixed(test: str, before: SuiteRun) -> bool:
    return is_named(test, before) and before.tests[test] != PASSED and not _TIME.search(test)
