"""Storing cases, runs, fixtures and policies."""
