"""One plug-in of each sort. `docs/extending.md` walks through them."""
