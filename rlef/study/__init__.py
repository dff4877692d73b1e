"""Studies: many models and training runs, compared in one report."""
