"""From an op module to ranked cases: strategies, values, profiles and selection."""
