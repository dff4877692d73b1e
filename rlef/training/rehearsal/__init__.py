"""A GPU recipe tried on a CPU: shrunk, with stand-ins for the parts that need a GPU.

Only `settings` may be imported freely. The other modules import verl or vLLM and change them.
"""
