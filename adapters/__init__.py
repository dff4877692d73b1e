"""One thin module per trainer, and the HTTP service. They translate and never score."""
