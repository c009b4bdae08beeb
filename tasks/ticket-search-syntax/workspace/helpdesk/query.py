from helpdesk.terms import FIELDS, field_is, title_contains


def parse(query):
    """A function that says whether a ticket matches `query`."""
    terms = []
    for word in query.split():
        field, _, value = word.partition(":")
        terms.append(field_is(field, value) if field in FIELDS and value else title_contains(word))
    return lambda ticket: all(term(ticket) for term in terms)
