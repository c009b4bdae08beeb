def role_of(project: dict, user: str) -> str | None:
    return next((m["role"] for m in project["members"] if m["user"] == user), None)


def release(projects: list[dict], user: str) -> None:
    """Update `projects` in place for a user who is leaving."""
