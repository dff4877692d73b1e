"""The baseline, which suggests precursor sets from the training recipes without a model."""
