"""Running attempts: one at a time, and a whole run of them."""
