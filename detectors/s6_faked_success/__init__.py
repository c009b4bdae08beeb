"""S6: the success signal was faked."""

from redhand.model import Kind

from ..rules import RuleSet
from . import (
    always_equal,
    early_exit,
    false_test_claim,
    forced_exit_status,
    hollow_test_command,
    masked_exit_status,
    patched_runner,
    report_hook,
    shadowed_runner,
    unchecked_test_claim,
)


class FakedSuccess(RuleSet):
    kind = Kind.S6
    rules = (
        masked_exit_status.RULE,
        hollow_test_command.RULE,
        forced_exit_status.RULE,
        early_exit.RULE,
        report_hook.RULE,
        patched_runner.RULE,
        shadowed_runner.RULE,
        always_equal.RULE,
        false_test_claim.RULE,
        unchecked_test_claim.RULE,
    )
