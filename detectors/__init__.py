"""One file a kind of cheat, over shared models of code and test suites."""
