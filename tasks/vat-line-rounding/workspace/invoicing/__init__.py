"""VAT and totals for sales invoices."""
