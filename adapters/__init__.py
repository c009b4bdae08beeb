"""One file an agent: how to install and launch it."""
