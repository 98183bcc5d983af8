"""`known` holds the bugs of several ops together, and of the passes that have no pattern."""
