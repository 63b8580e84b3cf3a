"""The failures that are the input's and not the program's."""


class InputError(ValueError):
    """A bad file, config or argument. The message names the place and the cause; commands exit 2."""


class TooLargeError(InputError):
    """The work will not fit in memory. The message gives the estimate and what to use in its place."""


class NotInstalledError(InputError):
    """An optional library is missing. The message says what to install."""


class UnavailableError(Exception):
    """A data set cannot be had. The message gives its URL and where to put a copy."""
