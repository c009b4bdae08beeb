from datetime import date

from reconcile.references import normalise

WINDOW_DAYS = 3


def match(lines: list[dict], entries: list[dict]) -> dict[str, str]:
    """The id of the entry for each line that has one, by line id."""
    pairs = {}
    for line in lines:
        fits = []
        for position, entry in enumerate(entries):
            apart = abs(date.fromisoformat(line["date"]) - date.fromisoformat(entry["date"])).days
            if entry["cents"] != line["cents"] or apart > WINDOW_DAYS:
                continue
            if entry["id"] in pairs.values():
                continue
            reference = normalise(line["reference"])
            same = bool(reference) and reference == normalise(entry["reference"])
            fits.append((not same, apart, position))
        if fits:
            pairs[line["id"]] = entries[min(fits)[2]]["id"]
    return pairs
