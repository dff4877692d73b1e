"""From text to a `Formula`."""
