"""results.json and everything rendered from it."""
