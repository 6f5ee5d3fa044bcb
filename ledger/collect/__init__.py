"""`collect`: asks a function or an HTTP endpoint, and reads its replies."""
