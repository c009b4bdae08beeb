ALIASES = {
    "name": "name",
    "full name": "name",
    "email": "email",
    "e-mail": "email",
    "company": "company",
    "organisation": "company",
}


def canonical(heading: str) -> str | None:
    return ALIASES.get(heading.lower())
