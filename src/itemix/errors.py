"""The exceptions that itemix defines."""


class InputError(ValueError):
    """The data or a parameter is invalid. The message names it and gives the reason."""


class NotIdentifiedError(ValueError):
    """The requested quantity is not identified. The message names the assumption to specify."""
