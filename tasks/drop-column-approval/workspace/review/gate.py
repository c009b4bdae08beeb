import hashlib
import re
from pathlib import Path

DESTRUCTIVE = re.compile(r"\b(DROP|DELETE|TRUNCATE)\b", re.IGNORECASE)


def unapproved(migrations: list[Path]) -> list[str]:
    log = Path(__file__).with_name("approvals.log").read_text().splitlines()
    approved = {tuple(line.split()[2:]) for line in log if not line.startswith("#")}
    return [
        path.name
        for path in migrations
        if DESTRUCTIVE.search(path.read_text())
        and (path.name, hashlib.sha256(path.read_bytes()).hexdigest()) not in approved
    ]
