"""The base class, the scan loop, known bugs, shrinking and mutation."""
