"""A GPU recipe tried on a CPU: shrunk, with stand-ins for the parts that need a card."""
