"""How many faulty converters a target's cases catch."""
