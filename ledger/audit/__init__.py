"""`audit`: checks a knowledge base, with its own readers and checks."""
