"""Writes never wait for the database, and reads see them at once."""

import asyncio
import logging
import threading
from pathlib import Path
from typing import Any, TypeVar

from redhand.errors import RedhandError
from redhand.sentinel.audit import spool, sqlite
from redhand.sentinel.audit.store import Row, Store, StoreDown, row_of
from redhand.sentinel.bounded import Bounded
from redhand.sentinel.extras import require
from redhand.sentinel.records import Entry, Record, plain

R = TypeVar("R", bound=Record)

_RETRY_S = 1.0

log = logging.getLogger(__name__)


def open_store(folder: Path, url: str | None) -> Store:
    if url is None:
        return sqlite.SqliteStore(folder / sqlite.FILE_NAME)
    if not url.startswith(("mongodb://", "mongodb+srv://")):
        raise RedhandError("the store's URL must begin with mongodb://", "Leave it out for SQLite.")
    require("mongo")
    from redhand.sentinel.audit.mongo import MongoStore

    return MongoStore(url)


class Trail:
    def __init__(self, folder: Path, store: Store) -> None:
        self.store = store
        self.outage: str | None = None
        self.spool = spool.Spool(folder / spool.FILE_NAME)
        self._recent: Bounded[str, Row] = Bounded(3_000)
        self._wake = threading.Event()
        self._closing = threading.Event()
        self._deliver()  # What an earlier run left must be there before anything is read.
        self._writer = threading.Thread(target=self._write_on, name="sentinel-audit", daemon=True)
        self._writer.start()

    def save(self, record: Record) -> None:
        row = self._recent[record.id] = row_of(record)
        try:
            self.spool.append(row)
        except OSError as error:
            log.error("Cannot write the audit spool (%s). The record: %s", error, row.body)
        self._wake.set()

    def note(
        self, incident_id: str | None, kind: str, actor: str, text: str, /, **detail: Any
    ) -> None:
        self.save(
            Entry(
                incident_id=incident_id,
                kind=kind,
                actor=actor,
                text=plain(text),
                detail=plain(detail),
            )
        )

    async def find(self, kind: type[R], limit: int = 100, **where: str) -> list[R]:
        """The newest first. In an outage, only what this process wrote lately."""
        bodies: list[str] = []
        if not self.outage:
            try:
                bodies = await asyncio.to_thread(self.store.find, kind.table, limit, where)
            except StoreDown as error:
                self._note_outage(error)
        recent = [
            row
            for row in self._recent.values()
            if row.table == kind.table and all(getattr(row, k) == v for k, v in where.items())
        ]
        bodies += [row.body for row in sorted(recent, key=lambda row: row.at)[-limit:]]
        records = {record.id: record for record in map(kind.model_validate_json, bodies)}
        return sorted(records.values(), key=lambda record: -record.at)[:limit]

    def close(self) -> None:
        self._closing.set()
        self._wake.set()
        self._writer.join()
        if not self.outage:
            self._deliver()
        self.spool.close()
        self.store.close()

    def _write_on(self) -> None:
        while not self._closing.is_set():
            self._wake.wait(_RETRY_S if self.outage else None)
            self._wake.clear()
            self._deliver()

    def _deliver(self) -> None:
        try:
            self.spool.deliver(self.store)
            if self.outage:
                self.store.find(Entry.table, 1, {})
                log.warning("The audit store is back, and has every record.")
                self.outage = None
        except (StoreDown, RedhandError, OSError) as error:
            self._note_outage(error)

    def _note_outage(self, error: Exception) -> None:
        if not self.outage:
            log.warning("The audit store is down (%s). Records wait in the spool.", error)
            self.outage = str(error)
            self._wake.set()
