"""The reverse proxy: it gathers the evidence, and it is where every defence takes effect."""
