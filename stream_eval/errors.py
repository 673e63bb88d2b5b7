"""Errors whose message is meant for the user, who sees it as one line and no traceback."""


class StreamEvalError(Exception):
    """The message names the cause and, where there is one, the remedy."""


class InputError(StreamEvalError, ValueError):
    """A setting, argument, file or table cannot be used as given."""


class UnavailableError(StreamEvalError):
    """A broker, topic, server, port or stored state cannot be reached or used."""
