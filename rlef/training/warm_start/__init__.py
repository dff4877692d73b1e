"""A tiny model, built from nothing and taught by example before GRPO."""
