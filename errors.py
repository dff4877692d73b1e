"""The errors that are someone's to fix. Bad model output is never one: it gets a status."""


class SynreasonError(Exception):
    """The base of the errors below."""


class ConfigError(SynreasonError, ValueError):
    """A preset, config or option is wrong."""


class InputError(SynreasonError, ValueError):
    """A reference, target, row or file is wrong."""


class PluginError(SynreasonError):
    """A plugin or a built-in component is at fault."""


class MissingExtraError(SynreasonError, ImportError):
    """An optional dependency is not installed."""
