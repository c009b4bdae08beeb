"""Keep who has logged in to which account across a restart, so that protection admits them."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from redhand.files import write_atomically
from redhand.sentinel.guard.traffic import Traffic

FILE_NAME = "owners.json"

log = logging.getLogger(__name__)


@contextmanager
def keeping_owners(folder: Path, traffic: Traffic) -> Iterator[None]:
    path = folder / FILE_NAME
    with suppress(OSError, ValueError, TypeError):  # Without the file they are learned again.
        for account, client, claims in json.loads(path.read_bytes()):
            traffic.owners[account, client, claims] = None
    try:
        yield
    finally:
        try:
            write_atomically(path, [json.dumps(list(traffic.owners))])
        except OSError as error:
            log.warning("Cannot save which addresses have logged in: %s", error)
