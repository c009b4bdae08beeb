"""Restates foreign balances in euros for the monthly close."""
