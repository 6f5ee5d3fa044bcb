"""`cycle`: an unattended round of other commands."""
