"""The default store: one file."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from redhand.errors import RedhandError
from redhand.sentinel.audit.store import TABLES, Row, StoreDown, too_new
from redhand.sentinel.records import FORMAT

FILE_NAME = "audit.db"

_SCHEMA = """
CREATE TABLE IF NOT EXISTS {0} (
    id TEXT PRIMARY KEY, incident_id TEXT, at REAL NOT NULL, body TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS {0}_at ON {0} (at);
CREATE INDEX IF NOT EXISTS {0}_incident ON {0} (incident_id, at);
"""


class SqliteStore:
    name = "sqlite"

    def __init__(self, path: Path) -> None:
        self._lock = threading.Lock()
        self._db = sqlite3.connect(path, timeout=1, check_same_thread=False)
        try:
            [found] = self._db.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                raise too_new(str(path), found)
            self._db.execute("PRAGMA journal_mode = WAL")
            if found < FORMAT:
                schema = "".join(_SCHEMA.format(table) for table in TABLES)
                self._db.executescript(f"BEGIN; {schema} PRAGMA user_version = {FORMAT}; COMMIT;")
        except sqlite3.Error as error:
            raise RedhandError(
                f"cannot open {path}: {error}", "Restore it, or move it away to start a new trail."
            ) from error

    def put(self, rows: Sequence[Row]) -> None:
        with self._transaction():
            for row in rows:
                self._db.execute(f"REPLACE INTO {row.table} VALUES (?, ?, ?, ?)", row[1:])

    def find(self, table: str, limit: int, where: dict[str, str]) -> list[str]:
        condition = " AND ".join(f"{column} = ?" for column in where) or "1"
        query = f"SELECT body FROM {table} WHERE {condition} ORDER BY at DESC LIMIT ?"
        with self._transaction():
            return [body for [body] in self._db.execute(query, [*where.values(), limit])]

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            with self._lock, self._db:
                yield
        except sqlite3.Error as error:
            raise StoreDown(str(error)) from error
