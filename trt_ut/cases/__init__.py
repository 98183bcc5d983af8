"""Plain data: programs, symbolic dims, cases and case files."""
