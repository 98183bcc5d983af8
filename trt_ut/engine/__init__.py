"""The scan of one target, as a stream of events. It knows nothing of pytest."""
