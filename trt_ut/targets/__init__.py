"""The kinds of target, and the choice among those at some paths."""
