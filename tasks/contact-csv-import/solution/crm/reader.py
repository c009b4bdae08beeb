import csv
import io


def read_rows(text: str) -> list[list[str]]:
    """The rows of an uploaded file, header first."""
    text = text.removeprefix("\ufeff")
    header, _, _ = text.partition("\n")
    delimiter = ";" if header.count(";") > header.count(",") else ","
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = [[value.strip() for value in row] for row in reader]
    return [row for row in rows if any(row)]
