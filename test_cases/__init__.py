"""One module an op, by family."""
