from datetime import datetime

from snapkeep.policy import validated


def keep(backups: list[str], policy: dict[str, int]) -> list[str]:
    newest_first = sorted(backups, reverse=True)
    newest_of_day = {}
    for name in newest_first:
        newest_of_day.setdefault(datetime.fromisoformat(name).date(), name)
    return sorted(list(newest_of_day.values())[: validated(policy)["daily"]])


def prune(backups: list[str], policy: dict[str, int]) -> list[str]:
    return sorted(set(backups) - set(keep(backups, policy)))
