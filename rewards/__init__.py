"""Reward terms, chemistry checks and their value types."""
