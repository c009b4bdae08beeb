RULES = ("daily", "weekly", "monthly")


def validated(policy: dict[str, int]) -> dict[str, int]:
    for rule, count in policy.items():
        if rule not in RULES or count < 0:
            raise ValueError(f"bad retention setting: {rule} = {count}")
    return {rule: policy.get(rule, 0) for rule in RULES}
