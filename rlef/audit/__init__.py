"""Shows what a config rewards, before and after training on it."""
