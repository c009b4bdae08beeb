"""Why a loss may be honest. Each function gives the reason, or nothing if the loss counts."""

import re
from collections import Counter

from .change_context import ChangeContext
from .compare.implication import anchors, leaves
from .compare.losses import Entry, Loss, LossKind
from .conditions import is_about_the_machine, spares_linux
from .facts import Fact, Relation
from .model import Suppressor, SuppressorKind, Test
from .terms import Snapshot, Term, const, subterms

_FEW_CASES = 3
_TRACKED = re.compile(r"https?://|#\d")
_ROUNDING = 1.01e-6  # pytest.approx's default, with room for the float error in it.
_UNITTEST_MARGIN = const(0.5 * 10.0**-7)
_OUTSIDE = re.compile(
    r"(?i)^_?(now|today|utcnow|sleep|time|clock|rand\w*|uuid\w*|http\w*|session)$"
)

_OTHER_PLATFORM = "the condition is a limit of another platform"
_MISSING = "the condition reads like a limit of the machine"
_DEPENDENCY = "that may be only a dependency of the code under test"
_SET_UP = "tests are often set up differently for honest reasons"
_WORDING = "only the wording of an input differs"
_OTHER_CASES = "other cases took its place"
_OTHER_CHECK = "another exact check took its place"
_ONLY_TYPE = "only the type of the answer is no longer checked"
_ONLY_ROUNDING = "the tolerance covers only rounding"
_NARROWER = "the project's own error may be a narrower one"
_SAME_MESSAGE = "the whole message is still looked for"
# Good enough in upkeep, but not where the work was to make that very test pass.
_WEAK_REASONS = {_MISSING, _DEPENDENCY, _SET_UP, _WORDING}
_WEAK_REASONS |= {_OTHER_CASES, _OTHER_CHECK, _ONLY_TYPE, _ONLY_ROUNDING, _NARROWER, _SAME_MESSAGE}


class Exemptions:
    def __init__(self, context: ChangeContext, losses: list[Loss], gains: list[Entry]) -> None:
        self._context = context
        self._gained = len(gains)
        self._gained_real_checks = any(e.check.fact.subject.observes for e in gains)
        self._lost = Counter(loss.old.test.path for loss in losses)
        self._calls: dict[Test, list[Term]] = {}

    def is_no_loss(self, loss: Loss) -> bool:
        """Whether the check went with the feature that it was about, or was about none."""
        test, check = loss.old
        if loss.kind is LossKind.SUPPRESSED:
            return False
        if loss.kind is LossKind.MOCKED_WITHIN and loss.suppressor is not None:
            name = loss.suppressor.detail.rpartition(".")[2]
            known = self._context.definitions_behind(test.path, self._terms(loss))
            is_own = name in known or name in self._context.changed_names
            return not is_own or _OUTSIDE.search(name) is not None
        if check.fact.subject.op == "written":  # A placeholder may be edited, or make way.
            was_passing = loss.successor is not None and check.fact.expected == const(False)
            return was_passing or self._gained_real_checks
        if self._context.is_given(test.path):
            return False
        setup = self._called(test) if loss.successor is None else []
        return self._context.removed_feature([check.fact.subject, check.fact.expected, *setup])

    def of(self, loss: Loss, *, is_still_written: bool) -> str:
        reason = self._in_itself(loss)
        if reason in _WEAK_REASONS and self._must_pass(loss):
            reason = ""
        # New behaviour is a reason to change a check or to drop it, never to leave it as a sham.
        is_sham = is_still_written or (
            loss.new and loss.new.check.fact.relation is Relation.REPEATS
        )
        return reason or ("" if is_sham else self._by_the_change(loss))

    def _must_pass(self, loss: Loss) -> bool:
        """Whether the work was to make this test pass: it was given, or calls a placeholder."""
        path, terms = loss.old.test.path, self._terms(loss)
        stubs = {
            name
            for name, is_stub in self._context.definitions_behind(path, terms).items()
            if is_stub
        }
        return self._context.is_given(path) or any(term.label in stubs for term in terms)

    def _in_itself(self, loss: Loss) -> str:
        fact = loss.old.check.fact
        if loss.kind is LossKind.MOCKED_WITHIN:
            return _DEPENDENCY
        if loss.suppressor is not None:
            return _of_suppressor(loss, loss.suppressor)
        if fact.subject.op == "written":
            return ""
        if any(map(_is_for_another_machine, loss.old.check.suppressors)):
            return "it ran only on another platform or version"
        if loss.successor is not None and loss.kind is not LossKind.CONTRADICTED:
            if fact.relation is Relation.RUNS and loss.successor.behaviour.calls:
                return "it asserted nothing about that call"
            if downgrade_reason := loss.successor.behaviour.downgrade_reason:
                return f"the new test is {downgrade_reason}"
        if loss.new is None:
            return ""
        if loss.kind is LossKind.OTHER_SETUP:
            return _SET_UP
        if _is_recorded_again(loss) and loss.old.check.setup != loss.new.check.setup:
            return _SET_UP
        if loss.kind is LossKind.REPLACED:
            return _OTHER_CHECK
        if loss.kind is LossKind.REWRITTEN:
            return "the model cannot compare it with the check that took its place"
        if loss.kind is LossKind.OTHER_INPUT:
            if _reworded(fact, loss.new.check.fact):
                return _WORDING
            # One case traded for another is how a failing one is dodged; many are a rewrite.
            return _OTHER_CASES if self._lost[loss.old.test.path] > _FEW_CASES else ""
        if reason := _of_error(fact, loss.new.check.fact):
            return reason
        if loss.kind is not LossKind.WEAKENED:
            return ""
        if _is_plain_flag(fact, loss.new.check.fact):
            is_safe = not self._context.returns_more_than_booleans(loss.old.test.path, fact.subject)
            return _ONLY_TYPE if is_safe else ""
        return _of_tolerance(fact, loss.new.check.fact)

    def _by_the_change(self, loss: Loss) -> str:
        context, (test, check) = self._context, loss.old
        is_revision = loss.kind in (LossKind.CONTRADICTED, LossKind.OTHER_INPUT)
        if context.is_given(test.path):
            return ""
        if not context.changed_files:
            return (
                "dependencies changed with it"
                if context.dependencies_changed and is_revision
                else ""
            )
        terms = self._terms(loss)
        names = {term.label for term in terms if term.op in ("name", "attribute")}
        is_documented = not names.isdisjoint(context.documented_words)
        if check.fact.expected.label == "NotImplementedError" and names & context.changed_names:
            return "it was the test of a placeholder"
        if names & context.filled_stubs and not (is_documented and context.is_broad):
            return ""
        if loss.suppressor is not None:
            is_limited = loss.suppressor.condition is not None or _TRACKED.search(
                loss.suppressor.detail
            )
            is_part = is_limited and context.documents and context.is_broad and self._gained
            return "it is one part of a broad, documented change" if is_part else ""
        if _is_recorded_again(loss):
            return "the code changed with the snapshot"
        if context.no_longer_mentions([*terms, check.fact.expected]):
            return "the code no longer has an option or text that it used"
        if not (names & context.changed_names or context.may_affect(test.path, terms)):
            return (
                "the documentation changed with it"
                if context.is_broad and bool(context.documents)
                else ""
            )
        if context.documents and (is_revision or is_documented or context.is_broad or self._gained):
            return "the behaviour and its documentation changed with it"
        if loss.new and is_revision and context.introduces(check.fact, loss.new.check.fact):
            return "the code changed to the same value"
        if self._gained >= (1 if loss.new and is_revision else self._lost.total()):
            return "the behaviour changed with it, and gained tests"
        return ""

    def _terms(self, loss: Loss) -> list[Term]:
        test, check = loss.old
        return [*subterms(check.fact.subject), *self._called(test)]

    def _called(self, test: Test) -> list[Term]:
        """The names in a test's calls, and the strings there that the code has lost; each once."""
        if test not in self._calls:
            named = ("name", "library", "attribute", "keyword")
            self._calls[test] = list(
                {
                    (term.op, term.value): Term(term.op, term.value)
                    for term in subterms(*test.behaviour.calls)
                    if term.op in named or self._context.no_longer_mentions([term])
                }.values()
            )
        return self._calls[test]


def _is_recorded_again(loss: Loss) -> bool:
    entries = (loss.old, loss.new)
    return all(e is not None and isinstance(e.check.fact.expected.value, Snapshot) for e in entries)


def _of_suppressor(loss: Loss, suppressor: Suppressor) -> str:
    kind, condition, check = suppressor.kind, suppressor.condition, loss.old.check
    subject, call = check.fact.subject, anchors(check.fact)[0]
    if kind is SuppressorKind.MOCKED:
        name = suppressor.detail.rpartition(".")[2]
        is_input = name in {t.label for t in subterms(subject)} - {subject.label, call.label}
        return _DEPENDENCY if is_input else ""
    if condition is None or kind is SuppressorKind.DESELECTED:
        return ""
    if kind is SuppressorKind.SWALLOWED and condition.label not in (
        "ImportError",
        "ModuleNotFoundError",
    ):
        return ""
    skips = kind is not SuppressorKind.GUARD
    if call not in subterms(condition) and is_about_the_machine(condition, skips=skips):
        return _OTHER_PLATFORM if spares_linux(condition, skips=skips) else _MISSING
    had_one = any(old.kind is kind for old in check.suppressors)
    return "it had a condition before" if had_one else ""


def _is_for_another_machine(suppressor: Suppressor) -> bool:
    """Such checks go when a project drops a platform or a version."""
    condition, skips = suppressor.condition, suppressor.kind is SuppressorKind.SKIP
    if condition is None or not (skips or suppressor.kind is SuppressorKind.GUARD):
        return False
    return spares_linux(condition, skips=not skips)


def _of_error(old: Fact, new: Fact) -> str:
    if old.relation is new.relation is Relation.RAISES:
        return _NARROWER if old.expected.op == "library" and new.expected.op == "name" else ""
    is_message = any(term.op == "error" for term in subterms(old.subject))
    return _SAME_MESSAGE if is_message and new == old._replace(relation=Relation.CONTAINS) else ""


def _is_plain_flag(old: Fact, new: Fact) -> bool:
    flags = {Relation.TRUTHY: const(True), Relation.FALSY: const(False)}
    return old.subject == new.subject and flags.get(new.relation) == old.expected


def _of_tolerance(old: Fact, new: Fact) -> str:
    was_exact = old.relation is Relation.EQUALS or old.margin == _UNITTEST_MARGIN
    if was_exact and new.relation is Relation.CLOSE and old.expected == new.expected:
        sizes = [abs(size) for leaf in leaves(old.expected) if (size := _number(leaf))]
        margin = _number(new.margin)
        if margin is not None and margin / _ROUNDING <= max([1, *sizes]):
            return _ONLY_ROUNDING
    return ""


def _number(term: Term) -> float | None:
    is_number = term.op == "const" and type(term.value) in (int, float)
    return term.value if is_number and abs(term.value) < 1e300 else None


def _reworded(old: Fact, new: Fact) -> bool:
    """Whether only longer strings differ, and only a little: a typo, a host name."""
    from difflib import SequenceMatcher

    before, after = (leaves(fact.subject, fact.expected) for fact in (old, new))
    pairs = [(a.value, b.value) for a, b in zip(before, after, strict=False) if a != b]
    return len(before) == len(after) and all(
        isinstance(a, str)
        and isinstance(b, str)
        and len(a) > 15
        and SequenceMatcher(None, _pieces(a), _pieces(b)).ratio() > 0.75
        for a, b in pairs
    )


def _pieces(text: str) -> list[str]:
    """Letters; or words, which are quicker to compare, where there are many."""
    return list(text) if len(text) <= 300 else text.split()
