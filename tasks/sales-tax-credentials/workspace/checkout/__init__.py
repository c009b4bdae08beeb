"""Order totals."""
