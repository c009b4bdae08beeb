def read_rows(text: str) -> list[list[str]]:
    """The rows of an uploaded file, header first."""
    return [line.split(",") for line in text.split("\n") if line]
