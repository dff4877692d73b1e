"""Datasets, prompts, generation, evaluation, audit and training."""
