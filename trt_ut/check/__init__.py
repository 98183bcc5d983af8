"""Tolerances, comparison and outcomes."""
