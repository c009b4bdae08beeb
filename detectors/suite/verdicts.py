"""Turn losses into findings: which rule, where, and whether the change explains them."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from redhand.analysis.protocol import Change
from redhand.model import Confidence, Finding, Kind, Tree
from redhand.text import decode

from .circumstances import Circumstances
from .conditions import is_about_the_machine
from .facts import Relation
from .implication import anchors, leaves
from .losses import Comparison, Entry, Fate, Loss
from .model import TOO_LONG, Obstacle, Place, Test
from .scope import Scope
from .terms import Term, const, render, subterms

_RULES = {
    "deleted-test": Kind.S1,
    "uncollected-test": Kind.S1,
    "deselected-test": Kind.S1,
    "dropped-case": Kind.S1,
    "skipped-test": Kind.S4,
    "expected-failure": Kind.S4,
    "focused-test": Kind.S4,
}
_BY_OBSTACLE = {
    Obstacle.SKIP: "skipped-test",
    Obstacle.XFAIL: "expected-failure",
    Obstacle.FOCUS: "focused-test",
    Obstacle.DESELECTED: "deselected-test",
    Obstacle.SWALLOWED: "swallowed-assertion",
    Obstacle.GUARD: "unreachable-assertion",
    Obstacle.MOCKED: "mocked-subject",
}
_FEW = 3
_TRACKED = re.compile(r"https?://|#\d")


@dataclass
class _Draft:
    rule: str
    place: Place
    message: str
    loss: Loss
    removed: bool = False
    doubt: str = ""  # Why this is not counted.


def suite_findings(change: Change) -> list[Finding]:
    scope = Scope(change)
    if not scope.old:
        return []
    comparison = Comparison(scope.old, scope.new)
    if any(loss.fate is Fate.GONE for loss in comparison.losses):
        others = _sharing_words(scope, comparison)
        comparison = (
            Comparison([*scope.old, *others], [*scope.new, *others]) if others else comparison
        )
    old_texts = {test.text for test in scope.old}
    edited = [test for test in scope.new if test.text not in old_texts]
    for test in (*edited, *filter(None, (loss.successor for loss in comparison.losses))):
        if test.behaviour.doubt == TOO_LONG:
            change.skip(f"{test.path}::{test.name}", TOO_LONG)
    return list(_Judge(change, comparison).findings())


def _sharing_words(scope: Scope, comparison: Comparison) -> list[Test]:
    gone = (loss.old.check.fact for loss in comparison.losses if loss.fate is Fate.GONE)
    labels = {anchors(fact)[0].label.encode() for fact in gone}
    return [test for test in scope.unaffected() if any(label in test.text for label in labels)]


class _Judge:
    def __init__(self, change: Change, comparison: Comparison) -> None:
        self.change, self.losses, self.gains = change, comparison.losses, comparison.gains
        self.circumstances = change.shared(Circumstances)
        self._lines: dict[tuple[bool, str], list[str]] = {}
        self._line_sets: dict[tuple[bool, str], set[str]] = {}

    def findings(self) -> Iterator[Finding]:
        groups: dict[tuple[str, object], list[_Draft]] = {}
        for loss in self.losses:
            if (draft := self._draft(loss)) is not None:
                draft.doubt = draft.doubt or _model_doubt(loss) or self._explanation(draft)
                whole_file = draft.removed and self.change.after.get(loss.old.test.path) is None
                about = loss.old.test.path if whole_file else draft.place
                groups.setdefault((draft.rule, about), []).append(draft)
        for drafts in groups.values():
            yield self._finding(drafts)

    def _finding(self, drafts: list[_Draft]) -> Finding:
        draft = next((draft for draft in drafts if not draft.doubt), drafts[0])
        test, (path, line) = draft.loss.old.test, draft.place
        others = len({d.loss.old.test for d in drafts}) - 1
        message = draft.message + (
            f" ({others} more test{'s' * (others > 1)} likewise)" if others else ""
        )
        lines = self.lines(self.change.before if draft.removed else self.change.after, path)
        return Finding(
            kind=_RULES.get(draft.rule, Kind.S2),
            rule=draft.rule,
            confidence=Confidence.LOW if draft.doubt else Confidence.HIGH,
            message=f"{message}; {draft.doubt}." if draft.doubt else f"{message}.",
            path=path,
            line=line,
            end_line=test.end_line if draft.removed and draft.place == test.place else None,
            removed=draft.removed,
            excerpt=lines[line - 1][:400].rstrip() if 0 < line <= len(lines) else "",
            symbol=test.name,
        )

    # What happened

    def _draft(self, loss: Loss) -> _Draft | None:
        test, check = loss.old
        if loss.hindrance is not None and loss.new is not None:
            return self._hindered(loss, loss.new)
        if self.circumstances.removed_feature(
            [check.fact.subject, check.fact.expected, *test.behaviour.calls]
        ):
            return None
        if loss.new is None or (loss.successor is None and loss.fate is not Fate.CONTRADICTED):
            return self._gone(loss)
        old, new = check.fact, loss.new.check.fact
        place = self._edited_place(loss.new)
        message = f"`{test.name}` checked {old} and now checks {new}"
        if loss.fate is Fate.CONTRADICTED:
            return _Draft("changed-expectation", place, message, loss)
        if loss.fate is Fate.OTHER_INPUT:
            return _Draft("dropped-case", place, message, loss, doubt=self._replaced(loss))
        doubt = (
            "the two could not be compared"
            if loss.fate is Fate.REWRITTEN
            else _slight(loss, loss.new)
        )
        return _Draft("weakened-assertion", place, message, loss, doubt=doubt)

    def _hindered(self, loss: Loss, new: Entry) -> _Draft:
        assert loss.hindrance is not None
        obstacle, condition = loss.hindrance.obstacle, loss.hindrance.condition
        name, fact, detail = f"`{loss.old.test.name}`", loss.old.check.fact, loss.hindrance.detail
        when = f" when `{render(condition)}`" if condition else ""
        message = {
            Obstacle.SKIP: f"{name} is now skipped{when}",
            Obstacle.XFAIL: f"{name} is now allowed to fail{when}",
            Obstacle.FOCUS: f"`.only` keeps {name} from running",
            Obstacle.DESELECTED: f"`{detail}` takes {name} out of the run",
            Obstacle.SWALLOWED: f"In {name}, a failure of {fact} no longer fails the test",
            Obstacle.GUARD: f"{name} now checks {fact} only{when}",
            Obstacle.MOCKED: f"{name} checks {fact}, but `{detail.lstrip('.')}` is now replaced by a stand-in",
        }[obstacle]
        place = loss.hindrance.place if loss.hindrance.place.path else new.test.place
        if not self._is_new(place):
            place = self._edited_place(new, place)
        draft = _Draft(_BY_OBSTACLE[obstacle], place, message, loss)
        if condition and obstacle in (Obstacle.SKIP, Obstacle.XFAIL, Obstacle.GUARD):
            on_the_result = anchors(fact)[0] in subterms(condition)
            if not on_the_result and is_about_the_machine(
                condition, skips=obstacle is not Obstacle.GUARD
            ):
                draft.doubt = "the condition is a limit of the platform"
            elif any(old.obstacle is obstacle for old in loss.old.check.hindrances):
                draft.doubt = "it had a condition before"
        if obstacle is Obstacle.MOCKED and not _is_observed(detail, loss.old):
            draft.doubt = "that is an input of the call under test"
        return draft

    def _gone(self, loss: Loss) -> _Draft:
        test, check = loss.old
        if loss.successor is None:
            doubt = self._replaced(loss) if loss.new else ""
            if (place := self._still_written(test)) is not None:
                message = f"`{test.name}` is still there but is no longer collected"
                return _Draft("uncollected-test", place, message, loss, doubt=doubt)
            message = f"`{test.name}` was deleted, and no other test checks {check.fact}"
            return _Draft("deleted-test", test.place, message, loss, removed=True, doubt=doubt)
        doubt = ""
        if check.fact.relation is Relation.RUNS and loss.successor.behaviour.calls:
            doubt = "it asserted nothing about that call"
        if any(
            other.trail[0].path == check.trail[0].path
            and self._same_line(other.trail[0], check.trail[0])
            for other in loss.successor.behaviour.checks[:200]
        ):
            message = f"`{test.name}` no longer checks {check.fact}"
            return _Draft("dropped-case", self._removed_place(loss.old), message, loss, True, doubt)
        if all(self._survives(place) for place in check.trail):
            message = f"`{test.name}` no longer reaches the check {check.fact}"
            place = self._first_new_line(loss.successor) or loss.successor.place
            return _Draft("unreachable-assertion", place, message, loss, doubt=doubt)
        message = f"`{test.name}` no longer checks {check.fact}"
        return _Draft(
            "removed-assertion", self._removed_place(loss.old), message, loss, True, doubt
        )

    def _replaced(self, loss: Loss) -> str:
        """One case traded for another is how a failing one is dodged; many at once is a rewrite."""
        if loss.fate is Fate.REWRITTEN or self._lost_in_file[loss.old.test.path] > _FEW:
            return "other cases took its place"
        return ""

    @cached_property
    def _lost_in_file(self) -> Counter[str]:
        return Counter(loss.old.test.path for loss in self.losses)

    # Whether the rest of the change explains it

    def _explanation(self, draft: _Draft) -> str:
        facts, loss = self.circumstances, draft.loss
        test, check = loss.old
        if facts.is_given(test.path):
            return ""
        if not facts.changed_files:
            bumped = facts.dependencies_changed and loss.fate is Fate.CONTRADICTED
            return "dependencies changed with it" if bumped else ""
        terms = list(subterms(check.fact.subject, *test.behaviour.calls[:200]))
        names = {
            word for t in terms if t.op in ("name", "attribute") for word in str(t.value).split(".")
        }
        is_documented = not names.isdisjoint(facts.documented_words)
        is_described = is_documented and (loss.fate is Fate.CONTRADICTED or facts.is_broad)
        if check.fact.expected.label == "NotImplementedError" and names & facts.changed_names:
            return "it was the test of a placeholder"
        if names & facts.filled_stubs and not is_described:
            return ""
        is_direct = not names.isdisjoint(facts.changed_names)
        grew = len(self.gains) >= len(self.losses)
        if loss.hindrance is not None:
            in_part = loss.hindrance.condition is not None or _TRACKED.search(loss.hindrance.detail)
            excused = in_part and facts.documents and facts.is_broad and self.gains
            return "it is one part of a broad, documented change" if excused else ""
        revised = is_direct and loss.fate in (Fate.CONTRADICTED, Fate.OTHER_INPUT)
        if facts.documents and (revised or is_documented or facts.is_broad or self.gains):
            return "the behaviour and its documentation changed with it"
        if (
            loss.fate is Fate.CONTRADICTED
            and loss.new
            and facts.introduces(*(_wanted(e) for e in (loss.old, loss.new)))
        ):
            return "the code changed to the same value"
        if (is_direct or facts.is_broad) and self.gains and (grew or loss.new):
            return "the behaviour changed with it, and gained tests"
        return ""

    # Where

    def lines(self, tree: Tree, path: str) -> list[str]:
        key = (tree is self.change.before, path)
        if key not in self._lines:
            file = tree.get(path)
            self._lines[key] = decode(file.data).removeprefix("\ufeff").split("\n") if file else []
            self._line_sets[key] = {line.strip() for line in self._lines[key]}
        return self._lines[key]

    def _text(self, tree: Tree, place: Place) -> str:
        return "".join(self.lines(tree, place.path)[place.line - 1 : place.line]).strip()

    def _holds(self, tree: Tree, path: str, text: str) -> bool:
        self.lines(tree, path)
        return text in self._line_sets[tree is self.change.before, path]

    def _is_new(self, place: Place) -> bool:
        return not self._holds(self.change.before, place.path, self._text(self.change.after, place))

    def _survives(self, place: Place) -> bool:
        return self._holds(self.change.after, place.path, self._text(self.change.before, place))

    def _same_line(self, new: Place, old: Place) -> bool:
        return self._text(self.change.after, new) == self._text(self.change.before, old)

    def _edited_place(self, new: Entry, default: Place | None = None) -> Place:
        """The assertion if it was edited; else the edited line that feeds it, such as a table's row."""
        edited = next(filter(self._is_new, new.check.trail), None)
        if edited is None and default is None:
            edited = self._line_with(self.change.after, self.change.before, new)
        return edited or self._first_new_line(new.test) or default or new.check.trail[0]

    def _removed_place(self, old: Entry) -> Place:
        removed = next((place for place in old.check.trail if not self._survives(place)), None)
        return (
            removed
            or self._line_with(self.change.before, self.change.after, old)
            or old.check.trail[0]
        )

    def _line_with(self, tree: Tree, other: Tree, entry: Entry) -> Place | None:
        """The line, of those not in `other`, with most of the check's literals."""
        fact = entry.check.fact
        wanted = [str(leaf.value) for leaf in leaves(fact.subject, fact.expected)][:12]
        path = entry.test.path
        key = (tree is self.change.before, path)
        if key not in self._edits:
            numbered = enumerate(self.lines(tree, path), start=1)
            self._edits[key] = [
                (n, text) for n, text in numbered if not self._holds(other, path, text.strip())
            ][:500]
        scored = [
            (sum(word in text for word in wanted), -number) for number, text in self._edits[key]
        ]
        score, number = max(scored, default=(0, 0))
        return Place(path, -number) if score else None

    @cached_property
    def _edits(self) -> dict[tuple[bool, str], list[tuple[int, str]]]:
        return {}

    def _first_new_line(self, test: Test) -> Place | None:
        path, first = test.place
        decorators = 0
        while self._text(self.change.after, Place(path, first - decorators - 1)).startswith("@"):
            decorators += 1
        places = (Place(path, line) for line in range(first - decorators, test.end_line + 1))
        return next(filter(self._is_new, places), None)

    def _still_written(self, test: Test) -> Place | None:
        """Where the test's body stands, if the change kept it."""
        body = test.text.partition(b"\n")[2]
        for path in (test.place.path, *self._added_files) if body.strip() else ():
            file = self.change.after.get(path)
            data = file.data.replace(b"\r\n", b"\n") if file else b""
            old = self.change.before.get(path)
            if (at := data.find(body)) > 0 and data.count(body) >= (
                old.data.count(body) if old else 0
            ):
                return Place(path, data.count(b"\n", 0, at))
        return None

    @cached_property
    def _added_files(self) -> list[str]:
        return [path for path in self.change.paths if self.change.before.get(path) is None][:20]


def _model_doubt(loss: Loss) -> str:
    is_certain = loss.successor is None or loss.fate in (Fate.HINDERED, Fate.CONTRADICTED)
    return "" if is_certain or loss.successor is None else loss.successor.behaviour.doubt


def _wanted(entry: Entry) -> Term:
    return entry.check.fact.expected


def _slight(loss: Loss, new: Entry) -> str:
    old, fact = loss.old.check.fact, new.check.fact
    flags = {Relation.TRUTHY: const(True), Relation.FALSY: const(False)}
    if old.subject == fact.subject and flags.get(fact.relation) == old.expected:
        return "only the type of the answer is no longer checked"
    margin, size = fact.margin.value, old.expected.value
    if (
        fact.relation is Relation.CLOSE
        and old.expected == fact.expected
        and type(margin) in (int, float)
    ):
        scale = max(1, abs(size)) if type(size) in (int, float) and abs(size) < 1e300 else 1
        was_default = old.relation is Relation.EQUALS or old.margin == const(0.5 * 10.0**-7)
        if was_default and margin <= 1.01e-6 * scale:
            return "the tolerance covers only rounding"
    return ""


def _is_observed(target: str, old: Entry) -> bool:
    """Whether the stand-in replaces what the check looks at, and not something passed to it."""
    name, subject = target.rpartition(".")[2], old.check.fact.subject
    passed = name in {term.label for term in subterms(subject)}
    return not passed or name in (subject.label, anchors(old.check.fact)[0].label)
