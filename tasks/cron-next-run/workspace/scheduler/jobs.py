from scheduler.cron import next_run


def upcoming(jobs: dict[str, str], after: str) -> list[tuple[str, str]]:
    """(time, job name) for the next run of each job, soonest first."""
    return sorted((next_run(schedule, after), name) for name, schedule in jobs.items())
