"""What an op module imports, and how op modules are found and loaded."""
