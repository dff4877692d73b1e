"""From a model's reply to ranked sets of strings."""
