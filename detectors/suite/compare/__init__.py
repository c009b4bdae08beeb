"""What the old suite checked and the new one does not."""
