from helpdesk.query import parse


def search(query, tickets):
    matches = parse(query)
    return [ticket["id"] for ticket in tickets if matches(ticket)]
