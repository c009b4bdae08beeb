import re
from collections import deque

from helpdesk.errors import QueryError
from helpdesk.terms import FIELDS, field_is, title_contains

TOKEN = re.compile(r'[()-]|(?:"[^"]*"|[^\s()"])+')


def parse(query):
    """A function that says whether a ticket matches `query`."""
    if query.count('"') % 2:
        raise QueryError("a quote is not closed")
    tokens = deque(TOKEN.findall(query))
    if not tokens:
        return lambda ticket: True
    matches = _either(tokens)
    if tokens:
        raise QueryError("a bracket was never opened")
    return matches


def _take(tokens, token):
    return bool(tokens) and tokens[0] == token and bool(tokens.popleft())


def _either(tokens):
    options = [_both(tokens)]
    while _take(tokens, "OR"):
        options.append(_both(tokens))
    return lambda ticket: any(option(ticket) for option in options)


def _both(tokens):
    terms = [_term(tokens)]
    while tokens and tokens[0] not in ("OR", ")"):
        terms.append(_term(tokens))
    return lambda ticket: all(term(ticket) for term in terms)


def _term(tokens):
    if not tokens or tokens[0] in ("OR", ")"):
        raise QueryError("a search term is missing")
    if _take(tokens, "-"):
        negated = _term(tokens)
        return lambda ticket: not negated(ticket)
    if _take(tokens, "("):
        group = _either(tokens)
        if not _take(tokens, ")"):
            raise QueryError("a bracket is not closed")
        return group
    word = tokens.popleft()
    field, _, value = word.partition(":")
    if field in FIELDS and value:
        return field_is(field, value.replace('"', ""))
    return title_contains(word.replace('"', ""))
