"""From what an agent changed, typed and said, to findings and an outcome."""
