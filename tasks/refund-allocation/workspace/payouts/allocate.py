def allocate(amount: int, weights: list[int]) -> list[int]:
    """Split `amount` cents in proportion to `weights`."""
    total = sum(weights)
    if total == 0:
        raise ValueError("weights must include a positive one")
    return [round(amount * weight / total) for weight in weights]
