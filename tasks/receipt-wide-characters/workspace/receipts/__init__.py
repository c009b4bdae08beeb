"""Receipt layout."""
