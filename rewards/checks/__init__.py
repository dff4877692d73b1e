"""Checks of one precursor set."""
