"""The built-in back ends, one module each."""
