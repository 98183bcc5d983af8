"""Whether outputs are right: comparison, allowances and the rules of single ops."""
