from helpdesk.search import search

ROWS = [
    ("red apple", "open", "north"),
    ("green apple", "closed", "north east"),
    ("red pear", "reopened", "south"),
    ("ORDER (late) at 09:15", "open", "south"),
    ("this OR that -x status:open", "closed", "west"),
    ("e-mail team", "Open", "west"),
]


def find(query):
    tickets = [
        {"id": number, "title": title, "status": status, "team": team}
        for number, (title, status, team) in enumerate(ROWS, start=1)
    ]
    return search(query, tickets)
