"""Reads the files that teams already have: finds the table, the case, and what each column is."""
