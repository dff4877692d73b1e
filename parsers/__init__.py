"""Formula normalizers, answer parsers and their value types."""
