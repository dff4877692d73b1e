"""A completion and its references to a `Score`: the config, its plugins, and matching."""
