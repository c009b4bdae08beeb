"""Reach a Sentinel from the command line, whether it runs or not."""

from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx2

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
        headers = {"Authorization": f"Bearer {self.token}"}
        try:
            answer = httpx2.request(
                method, self.url + path, headers=headers, timeout=30, trust_env=False
            )
            if answer.status_code in (401, 403):
                raise RedhandError(
                    f"{self.url} refused the token", "Set SENTINEL_TOKEN to the server's token."
                )
            if not answer.is_success:
                raise self._no_sentinel(f"HTTP {answer.status_code}")
            return answer.json()
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
            raise self._no_sentinel(error) from error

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
