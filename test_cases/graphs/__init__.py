"""`known` holds the bugs that need several ops, and no pass."""
