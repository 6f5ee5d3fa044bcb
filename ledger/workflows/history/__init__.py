"""Questions about the past. Nothing here writes."""
