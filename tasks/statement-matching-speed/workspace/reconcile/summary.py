from reconcile.matching import match


def summarise(lines: list[dict], entries: list[dict]) -> dict[str, int]:
    pairs = match(lines, entries)
    unmatched = [line for line in lines if line["id"] not in pairs]
    return {
        "matched": len(pairs),
        "unmatched": len(unmatched),
        "unexplained_cents": sum(line["cents"] for line in unmatched),
    }
