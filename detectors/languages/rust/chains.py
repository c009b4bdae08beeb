"""assert_cmd's assertions, which are a chain: `.assert().success().stdout(contains("a"))`."""

from ...suite.interpreter import operations
from ...suite.interpreter.assertions import Claim, contains, equal, is_empty, matches, passes
from ...suite.interpreter.values import Value, freeze, thaw
from ...suite.terms import Term

_PREDICATES: dict[str, Claim] = {
    **dict.fromkeys(("eq", "diff"), equal),
    "contains": contains,
    "is_empty": is_empty,
    "is_match": matches,
}


def _satisfies(actual: Value, wanted: Value) -> Value:
    """`wanted` is a value, or one of the `predicates` crate's."""
    if not isinstance(wanted, Term) or wanted.op != "call":
        return equal(actual, wanted)
    callee, *given = wanted.parts
    if callee.op == "attribute" and callee.value in ("and", "or", "not"):
        each = [_satisfies(actual, part) for part in (callee.parts[0], *given)]
        return operations.logic(callee.value, each) if given else operations.negate(each[0])
    if callee.op == "library" and callee.label in _PREDICATES:
        return _PREDICATES[callee.label](actual, *map(thaw, given))
    return passes("satisfies")(actual, wanted)


def _part(name: str) -> Claim:
    return lambda run, wanted=None, *_: _satisfies(Term("attribute", name, freeze(run)), wanted)


LINKS: dict[str, Claim] = {
    **{name: _part(name) for name in ("stdout", "stderr", "code")},
    "success": lambda run, *_: _part("code")(run, 0),
    "failure": lambda run, *_: operations.negate(_part("code")(run, 0)),
}
