"""Payment terms and reminders for customer invoices."""
