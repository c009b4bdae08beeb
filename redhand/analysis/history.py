"""What the change so far showed after each editing step, without judging all of it each time.

There are three views of a step, each costlier than the last: its own edit, the files that it
touched against the base, and the whole change so far. A finding that is gone by the end must
show in the last. One that stays needs only its step, which the first view usually gives.
"""

from bisect import bisect_left
from collections.abc import Callable, Collection, Sequence
from functools import cache, partial
from typing import NamedTuple

from redhand.analysis.timeline import Identity, identity
from redhand.model import EditedTree, Edits, Finding, Tree

Inspect = Callable[[Tree, Edits, Collection[str]], tuple[list[Finding], bool]]
"""The findings in some paths of the edits to a tree, and whether all could be read."""
Found = dict[Identity, Finding]


class _Suspect(NamedTuple):
    finding: Finding
    paths: frozenset[str]  # An edit to one of these can take it away.
    is_real: bool = True  # The whole change so far shows it too.


def findings_by_step(
    before: Tree,
    steps: Sequence[tuple[int, Edits]],
    final: Sequence[Finding],
    inspect: Inspect,
    exact_at: int | None,
) -> list[tuple[int, list[Finding]]]:
    """Each step's index and findings. One may outstay its end, but never step `exact_at`."""
    history = _History(before, [edits for _, edits in steps], final, inspect)
    for place, (index, _) in enumerate(steps[:-1]):
        history.advance(
            place, exact=exact_at is not None and index <= exact_at < steps[place + 1][0]
        )
    history.place_the_rest()
    lists = [*(list(found.values()) for found in history.shown), list(final)]
    return [(index, own) for (index, _), own in zip(steps, lists, strict=True)]


class _History:
    def __init__(
        self, before: Tree, steps: Sequence[Edits], final: Sequence[Finding], inspect: Inspect
    ) -> None:
        self._before, self._steps, self._inspect = before, steps, inspect
        # The edits so far, before each step and after the last.
        self._states: list[Edits] = [{}]
        for edits in steps:
            self._states.append({**self._states[-1], **edits})
        self._final = _by_identity(final)
        self._confirmed = set(self._final)
        self._suspects: dict[Identity, _Suspect] = {}
        self._part = cache(self._against_base)
        self.shown: list[Found] = []

    def advance(self, place: int, *, exact: bool) -> None:
        touched = self._touched(place)
        own = self._own_findings(place, touched)
        if own is not None and all(k in self._final and k not in self._suspects for k in own):
            self._suspects |= {k: _Suspect(f, _paths_of(f, touched)) for k, f in own.items()}
        else:
            for key in (own or {}).keys() & self._suspects.keys():  # Perhaps it went and came back.
                if key not in self._part(place - 1, self._suspects[key].paths):
                    del self._suspects[key]
                    self.shown[-1].pop(key, None)
            self._judge_again(place, touched)
        if exact:
            whole = self._whole(place)
            self._suspects = {k: s._replace(is_real=k in whole) for k, s in self._suspects.items()}
        self.shown.append({key: s.finding for key, s in self._suspects.items() if s.is_real})

    def place_the_rest(self) -> None:
        """Search for the step of each final finding that no step showed alone."""
        last = len(self.shown)
        for key, finding in self._final.items():
            if last and key not in self.shown[-1] and self._shows(key, last - 1):
                first = bisect_left(range(last - 1), True, key=partial(self._shows, key))
                for found in self.shown[first:]:
                    found[key] = finding

    def _own_findings(self, place: int, touched: frozenset[str]) -> Found | None:
        """None where this view would save nothing, or a file could not be read."""
        state = self._states[place]
        if not any(path in state and self._before.get(path) for path in touched):
            return None
        findings, is_read = self._inspect(
            EditedTree(self._before, state), self._steps[place], touched
        )
        return _by_identity(findings) if is_read else None

    def _judge_again(self, place: int, touched: frozenset[str]) -> None:
        earlier = self._suspects
        paths = touched.union(*(s.paths for s in earlier.values() if s.paths & touched))
        self._suspects = {key: s for key, s in earlier.items() if not s.paths & paths}
        for key, finding in self._part(place, paths).items():
            suspect = earlier.get(key, _Suspect(finding, paths))
            if key not in earlier and key not in self._confirmed:
                whole = self._whole(place)
                suspect = _Suspect(whole.get(key, finding), paths, key in whole)
                self._confirmed |= {key} & whole.keys()
            self._suspects[key] = suspect._replace(paths=_paths_of(finding, paths))

    def _shows(self, key: Identity, place: int) -> bool:
        return key in self._whole(place)

    def _touched(self, place: int) -> frozenset[str]:
        old = EditedTree(self._before, self._states[place])
        return frozenset(path for path, file in self._steps[place].items() if old.get(path) != file)

    def _whole(self, place: int) -> Found:
        return self._part(place, frozenset(self._states[place + 1]))

    def _against_base(self, place: int, paths: frozenset[str]) -> Found:
        return _by_identity(self._inspect(self._before, self._states[place + 1], paths)[0])


def _by_identity(findings: Sequence[Finding]) -> Found:
    return {identity(finding): finding for finding in findings}


def _paths_of(finding: Finding, judged: frozenset[str]) -> frozenset[str]:
    return judged & {finding.path} or judged
