"""Shell commands: how they parse, what they check, which tests they run and how those came out."""
