"""Programs that are sent into a sandbox as text. They need Python 3.9 or Node 18.15, no more."""
