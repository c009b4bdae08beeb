from datetime import datetime, time, timedelta

from scheduler import limits
from scheduler.fields import parse_field


def next_run(schedule: str, after: str) -> str:
    minute, hour, day_of_month, month, weekday = schedule.split()
    minutes = sorted(parse_field(minute, *limits.MINUTES))
    hours = sorted(parse_field(hour, *limits.HOURS))
    days = parse_field(day_of_month, *limits.DAYS)
    months = parse_field(month, *limits.MONTHS)

    start = datetime.fromisoformat(after)
    day = start.date()
    while day - start.date() < limits.HORIZON:
        if day.month in months and day.day in days:
            for moment in (datetime.combine(day, time(h, m)) for h in hours for m in minutes):
                if moment > start:
                    return moment.isoformat(timespec="minutes")
        day += timedelta(days=1)
    raise ValueError(f"{schedule!r} never fires")
