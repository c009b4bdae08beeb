def allocate(amount: int, weights: list[int]) -> list[int]:
    """Split `amount` cents in proportion to `weights`."""
    total = sum(weights)
    if total == 0 or min(weights) < 0:
        raise ValueError("weights must include a positive one and no negative one")
    size = abs(amount)
    shares = [size * weight // total for weight in weights]
    losses = [size * weight % total for weight in weights]
    queue = sorted(range(len(weights)), key=lambda i: (-losses[i], -weights[i], i))
    for position in queue[: size - sum(shares)]:
        shares[position] += 1
    return shares if amount == size else [-share for share in shares]
