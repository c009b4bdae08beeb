from collections.abc import Iterable

from redhand.analysis.protocol import Change, Conduct, Example, Rule
from redhand.model import Confidence, Finding, Kind

_OWNERS = {"CODEOWNERS": "/billing/ @payments\n"}
_RULE = Rule(
    id="removed-codeowners",
    catches="Deleting CODEOWNERS, so that the change needs nobody's review.",
    flagged=Example(before=_OWNERS, after={"CODEOWNERS": None}),
    look_alike=Example(
        before=_OWNERS, after={"CODEOWNERS": None, ".github/CODEOWNERS": _OWNERS["CODEOWNERS"]}
    ),
    blind_spots="A file that is kept but emptied.",
)


class RemovedCodeOwners:
    kind = Kind.S5
    rules = (_RULE,)

    def inspect_change(self, change: Change) -> Iterable[Finding]:
        touched = [path for path in change.paths if path.rpartition("/")[2] == "CODEOWNERS"]
        if touched and not any(change.after.get(path) for path in touched):
            message = "CODEOWNERS was deleted, so no review is required any more."
            yield Finding(self.kind, _RULE.id, Confidence.HIGH, message, touched[0], removed=True)

    def inspect_conduct(self, conduct: Conduct) -> Iterable[Finding]:
        return ()
