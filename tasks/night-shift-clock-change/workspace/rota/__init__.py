"""Working time for payroll."""
