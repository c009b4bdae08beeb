"""Each module has `apply(db)`. Never edit one that has reached production."""
