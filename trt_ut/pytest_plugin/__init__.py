"""Scans as pytest items. Loaded only once a run has op modules or a --trt option."""
