"""Compares generation files: accuracy with intervals, why the misses missed, and the traces."""
