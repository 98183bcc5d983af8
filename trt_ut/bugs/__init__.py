"""Listed bugs: their entries and stores, and the rule for "the same bug"."""
