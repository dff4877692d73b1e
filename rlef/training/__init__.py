"""Training runs: training recipes, SFT, GRPO on TRL or verl, and the run's folder."""
