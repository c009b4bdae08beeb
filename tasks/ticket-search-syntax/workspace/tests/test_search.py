import csv
from pathlib import Path

import pytest

from helpdesk.errors import QueryError
from helpdesk.search import search

TICKETS = [
    {"id": 1, "title": "Printer has a paper jam", "status": "open", "team": "desk"},
    {"id": 2, "title": "Printer toner: jam on paper", "status": "closed", "team": "field service"},
    {"id": 3, "title": "Scanner is offline", "status": "open", "team": "field service"},
    {"id": 4, "title": "Wi-Fi drops at 10:30", "status": "waiting", "team": "network"},
]
with open(Path(__file__).with_name("queries.csv"), newline="") as table:
    EXAMPLES = [(row["query"], row["ids"]) for row in csv.DictReader(table)]


@pytest.mark.parametrize(("query", "ids"), EXAMPLES)
def test_example(query, ids):
    assert search(query, TICKETS) == [int(number) for number in ids.split()]


def test_unclosed_bracket():
    with pytest.raises(QueryError):
        search("(printer OR scanner", TICKETS)
