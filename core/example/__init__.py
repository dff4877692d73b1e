"""A small model-written file of textbook syntheses, for `synreason score --example`."""
