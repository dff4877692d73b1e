"""The scorer, its config and its plugins."""
