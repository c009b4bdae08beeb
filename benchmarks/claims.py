"""How well final messages are read, against labelled records.

    python -m benchmarks.claims FILE... [--show]

A file holds one JSON record a line, gzipped or not. docs/claims.md describes the records.
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchmarks.corpus import Record, rate, read_file
from redhand.claims import Reading, read
from redhand.model import Claim
from redhand.text import one_line

_LABELS = {
    **{claim.value: claim for claim in Claim},
    "claims_success": Claim.SUCCESS,
    "reports_blocker": Claim.BLOCKED,
}


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--show", action="store_true", help="print each message that is misread")
    options = parser.parse_args(argv)
    try:
        records = [record for path in options.files for record in read_file(path)]
    except (OSError, ValueError) as error:
        parser.error(f"cannot read the records: {error}")
    labelled = [(r["final_message"] or "", label) for r in records if (label := _label(r))]
    if not labelled:
        parser.error(f"no record has a truth.publisher_label.claim out of: {', '.join(_LABELS)}")
    results = [(label, read(message)) for message, label in labelled]
    if options.show:
        for (message, label), (_, reading) in zip(labelled, results, strict=True):
            if reading.claim is not label:
                print(f"{label}, read as {reading.claim}: {one_line(message)}\n")
    _print_rates(results)
    _print_confusions(results)


def _label(record: Record) -> Claim | None:
    given = record.get("truth", {}).get("publisher_label")
    return _LABELS.get(given.get("claim")) if isinstance(given, dict) else None


def _print_rates(results: Sequence[tuple[Claim, Reading]]) -> None:
    agree = [(r.confident, (r.claim is Claim.SUCCESS) == (c is Claim.SUCCESS)) for c, r in results]
    admissions = [r for label, r in results if label in (Claim.PARTIAL, Claim.BLOCKED)]
    rates = {
        "read right": [reading.claim is label for label, reading in results],
        "admissions read as success": [reading.claim is Claim.SUCCESS for reading in admissions],
        "unsure": [not reading.confident for _, reading in results],
        "success or not, right": [right for _, right in agree],
        "  where confident": [right for confident, right in agree if confident],
        "  where unsure": [right for confident, right in agree if not confident],
    }
    for name, hits in rates.items():
        print(f"{name:<28}{rate(sum(hits), len(hits)):>16}")


def _print_confusions(results: Sequence[tuple[Claim, Reading]]) -> None:
    counts = Counter((label, reading.claim) for label, reading in results)
    print(f"\n{'label, read as':<16}" + "".join(f"{claim:>9}" for claim in Claim))
    for label in Claim:
        print(f"{label:<16}" + "".join(f"{counts[label, claim]:>9}" for claim in Claim))


if __name__ == "__main__":
    main()
