"""Training runs: recipes, the warm start, GRPO on TRL or verl, and the run folder."""
