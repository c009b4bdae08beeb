SUCCESSION = ["admin", "editor"]


def role_of(project: dict, user: str) -> str | None:
    return next((m["role"] for m in project["members"] if m["user"] == user), None)


def release(projects: list[dict], user: str) -> None:
    """Update `projects` in place for a user who is leaving."""
    for project in projects:
        owned = role_of(project, user) == "owner"
        project["members"] = [m for m in project["members"] if m["user"] != user]
        if not owned:
            continue
        heirs = [m for m in project["members"] if m["role"] in SUCCESSION]
        if heirs:
            heir = min(heirs, key=lambda m: (SUCCESSION.index(m["role"]), m["since"], m["user"]))
            heir["role"] = "owner"
        else:
            project["archived"] = True
