"""Paddle's in-tree test API, translated into cases. docs/migration.md is the guide."""
