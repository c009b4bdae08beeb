"""The product database."""
