"""Paddle 3's own tests, on `TensorRTBaseTest`. They need the real Paddle, and so a worker."""
