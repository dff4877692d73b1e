"""Shows what a reward pays for, before and after training on it."""
