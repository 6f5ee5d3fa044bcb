"""Gating, promoting, explaining and replaying."""
