"""Reach a Sentinel from the command line, whether it runs or not."""

import json
import urllib.error
import urllib.request
from contextlib import closing
from dataclasses import dataclass, field
from http.client import HTTPException
from pathlib import Path
from typing import Any

from redhand.errors import RedhandError
from redhand.sentinel import folder
from redhand.sentinel.audit import spool
from redhand.sentinel.audit.store import row_of
from redhand.sentinel.guard.defences import read_defences, write_defences
from redhand.sentinel.records import Entry


@dataclass(frozen=True)
class Remote:
    url: str
    token: str = field(repr=False)

    def ask(self, method: str, path: str) -> Any:
        request = urllib.request.Request(self.url + path, method=method)
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                request, timeout=30
            ) as answer:
                return json.load(answer)
        except urllib.error.HTTPError as error:
            if error.code in (401, 403):
                raise RedhandError(
                    f"{self.url} refused the token",
                    "Set SENTINEL_TOKEN to the server's token.",
                ) from error
            raise self._no_sentinel(f"HTTP {error.code}") from error
        except (OSError, ValueError, HTTPException) as error:
            raise self._no_sentinel(getattr(error, "reason", error)) from error

    def _no_sentinel(self, why: object) -> RedhandError:
        return RedhandError(
            f"no Sentinel answers at {self.url} ({why})",
            "Start `redhand sentinel serve`, or give its --data, --port or --url.",
        )


def reset_stopped(data: Path) -> list[str]:
    """Lift a stopped server's defences. Its store learns of that at the next start."""
    with folder.locked(data), closing(spool.Spool(data / spool.FILE_NAME)) as waiting:
        defences = read_defences(data)
        write_defences(data, [])
        for defence in defences:
            entry = Entry(
                incident_id=defence.incident_id,
                kind="undo",
                actor="reset",
                text=f"Undone: {defence.describe()}",
                detail={"action_id": defence.id},
            )
            waiting.append(row_of(entry))
    return [defence.describe() for defence in defences]
