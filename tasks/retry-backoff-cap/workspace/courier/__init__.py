"""Delivers webhooks to customers' endpoints."""
