"""Supervised processes that run the reference and the backends."""
