"""What is true without a model: formulas, ions, charge, equations and masses."""
