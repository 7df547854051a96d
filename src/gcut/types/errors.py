"""Errors whose message is meant for the user: one line that names the cause."""


class GcutError(Exception):
    """The base of every error that gcut raises on purpose."""


class InputError(GcutError, ValueError):
    """An image, mask, graph or file cannot be used."""


class OptionError(GcutError, ValueError):
    """An argument or a method's setting is impossible."""


class OutputError(GcutError, OSError):
    """A result cannot be written."""
