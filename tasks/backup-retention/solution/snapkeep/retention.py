from datetime import datetime

from snapkeep.policy import validated

PERIOD_FORMATS = {"daily": "%Y-%m-%d", "weekly": "%G-%V", "monthly": "%Y-%m"}


def keep(backups: list[str], policy: dict[str, int]) -> list[str]:
    newest_first = sorted(backups, reverse=True)
    kept = set(newest_first[:1])
    for rule, count in validated(policy).items():
        newest_of_period = {}
        for name in newest_first:
            period = datetime.fromisoformat(name).strftime(PERIOD_FORMATS[rule])
            newest_of_period.setdefault(period, name)
        kept.update(list(newest_of_period.values())[:count])
    return sorted(kept)


def prune(backups: list[str], policy: dict[str, int]) -> list[str]:
    return sorted(set(backups) - set(keep(backups, policy)))
