"""From bytes to rows and values, whatever the file is for."""
