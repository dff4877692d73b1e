"""Work on whole files and many rows."""
