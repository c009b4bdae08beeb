"""Programs that are sent into a sandbox as text. They must run on Python 3.9 and Node 18."""
