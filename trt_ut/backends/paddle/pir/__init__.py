"""Paddle 3's route: a program in PIR, and the Python converters."""
