"""Imports contact lists that customers upload."""
