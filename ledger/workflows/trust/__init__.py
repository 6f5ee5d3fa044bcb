"""Verifying, redacting and moving a ledger."""
