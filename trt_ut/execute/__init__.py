"""One case, one verdict."""
