"""What the audit trail needs of a database."""

import json
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from redhand.errors import RedhandError
from redhand.sentinel.records import Record

TABLES = ("incidents", "actions", "entries")


class Row(NamedTuple):
    table: str
    id: str
    incident_id: str | None
    at: float
    body: str  # The record as JSON.


def row_of(record: Record) -> Row:
    body = json.dumps(record.model_dump())
    return Row(record.table, record.id, record.incident_id, record.at, body)


class StoreDown(Exception):
    """The database cannot be reached or written now, and may be later."""


class Store(Protocol):
    """Blocking, and safe to call from any thread. Each method may raise `StoreDown`."""

    name: str

    def put(self, rows: Sequence[Row]) -> None:
        """Insert or replace, in order."""

    def find(self, table: str, limit: int, where: dict[str, str]) -> list[str]:
        """The newest bodies first. `where` may fix `id` and `incident_id`."""

    def close(self) -> None: ...


def too_new(name: str, found: int) -> RedhandError:
    return RedhandError(f"{name} holds an audit trail of format {found}", "Upgrade redhand.")
