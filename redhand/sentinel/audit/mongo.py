"""The store for a MongoDB URL."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from pymongo import MongoClient, ReplaceOne
from pymongo.errors import PyMongoError

from redhand.errors import RedhandError
from redhand.sentinel.audit.store import TABLES, Row, StoreDown, too_new
from redhand.sentinel.records import FORMAT

_QUERYABLE = ("status", "kind", "tool", "actor")


class MongoStore:
    name = "mongodb"

    def __init__(self, url: str) -> None:
        try:
            self._client: MongoClient[dict[str, Any]] = MongoClient(
                url, serverSelectionTimeoutMS=1000, connectTimeoutMS=2000, socketTimeoutMS=5000
            )
            self._db = self._client.get_default_database("sentinel")
        except (PyMongoError, ValueError) as error:
            raise RedhandError(
                f"the MongoDB URL is not usable: {error}",
                "Write it as mongodb://host:27017/sentinel.",
            ) from error
        self._prepared = False

    def put(self, rows: Sequence[Row]) -> None:
        with self._connected():
            for table in TABLES:
                if writes := [_replacement(row) for row in rows if row.table == table]:
                    self._db[table].bulk_write(writes)

    def find(self, table: str, limit: int, where: dict[str, str]) -> list[str]:
        query = {"_id" if column == "id" else column: value for column, value in where.items()}
        with self._connected():
            return [
                found["body"] for found in self._db[table].find(query).sort("at", -1).limit(limit)
            ]

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            if not self._prepared:
                self._prepare()
            yield
        except PyMongoError as error:
            raise StoreDown(str(error).partition(" (configured timeouts")[0]) from error

    def _prepare(self) -> None:
        stored = self._db.meta.find_one_and_update(
            {"_id": "audit"}, {"$setOnInsert": {"format": FORMAT}}, upsert=True
        )
        if stored and stored["format"] > FORMAT:
            raise too_new("MongoDB", stored["format"])
        for table in TABLES:
            self._db[table].create_index("at")
            self._db[table].create_index(["incident_id", "at"])
        self._prepared = True


def _replacement(row: Row) -> ReplaceOne[dict[str, Any]]:
    # The body stays JSON text: BSON refuses some keys and numbers that a sender's JSON may hold.
    record = json.loads(row.body)
    document = {name: record[name] for name in _QUERYABLE if name in record} | {
        "incident_id": row.incident_id,
        "at": row.at,
        "time": datetime.fromtimestamp(row.at, UTC),
        "body": row.body,
    }
    return ReplaceOne({"_id": row.id}, document, upsert=True)
