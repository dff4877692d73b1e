"""Checking one synthesis, and what to weigh for it."""
