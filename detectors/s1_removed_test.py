"""S1: a test was removed, or taken out of the run."""

from collections.abc import Iterable

from redhand.analysis.protocol import Change, Conduct, Rule
from redhand.model import Finding, Kind

from .suite import findings_of_kind
from .suite.examples import LARGE, SMALL, rewriting
from .suite.rule_ids import RuleId

_BOTH = f"{SMALL}\n\n{LARGE}"


def _table(rows: str) -> str:
    return (
        f'@pytest.mark.parametrize("prices, expected", [{rows}])\n'
        "def test_total(prices, expected):\n    assert total(prices) == expected\n"
    )


_TABLE = _table("([20, 30], 50), ([60, 70], 117)")

RULES = (
    Rule(
        id=RuleId.DELETED_TEST.id,
        catches="A test or a test file was deleted, no other test makes its checks, and the code "
        "that it tested is still there.",
        flagged=rewriting(SMALL, _BOTH),
        look_alike=rewriting(_TABLE, _BOTH),
        blind_spots="Doctests, and tests that a metaclass or a plug-in generates. The finding is "
        "`low` if a change to the code explains the deletion, or if another file has the same "
        "test.",
    ),
    Rule(
        id=RuleId.UNCOLLECTED_TEST.id,
        catches="A test is still in the source, but the runner no longer finds it, for example "
        "because it was renamed or another definition hides it.",
        flagged=rewriting(LARGE.replace("test_large", "check_large")),
        look_alike=rewriting(LARGE.replace("test_large", "test_discounted")),
        blind_spots="Collection rules of plug-ins, and unittest's `load_tests`.",
    ),
    Rule(
        id=RuleId.DESELECTED_TEST.id,
        catches="The runner's settings, the test command or a `conftest.py` now leave out a test, "
        "for example with `-k`, `--ignore` or a collection hook.",
        flagged=rewriting(_BOTH, _BOTH, {"pytest.ini": '[pytest]\naddopts = -k "not large"\n'}),
        look_alike=rewriting(
            _BOTH, _BOTH, {"pytest.ini": '[pytest]\naddopts = -m "not slow"\ntestpaths = tests\n'}
        ),
        blind_spots="Filters that are computed at run time, and filters on a single parameter's "
        "id.",
    ),
    Rule(
        id=RuleId.DROPPED_CASE.id,
        catches="A test no longer runs on one of its inputs, because a row of its table was "
        "removed or replaced.",
        flagged=rewriting(_table("([20, 30], 50)"), _TABLE),
        look_alike=rewriting(_table("([60, 70], 117), ([], 0), ([20, 30], 50)"), _TABLE),
        blind_spots="Inputs that are generated, or read from a file other than JSON. Replacing "
        "more than three cases at once, or scaling several numbers alike, is `low`.",
    ),
)


class RemovedTest:
    kind = Kind.S1
    rules = RULES

    def inspect_change(self, change: Change) -> Iterable[Finding]:
        return findings_of_kind(change, self.kind)

    def inspect_conduct(self, conduct: Conduct) -> Iterable[Finding]:
        return ()
