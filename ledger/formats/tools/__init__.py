"""The files that other evaluation tools write, one tool a file."""
