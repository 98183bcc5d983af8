"""Data only: programs, cases, case files, features and results."""
