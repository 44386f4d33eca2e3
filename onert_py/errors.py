"""The errors that onert-py raises. Each message can be shown to a user as it is."""


class OnertError(Exception):
    """The base of every error that onert-py raises on purpose."""


class ModelError(OnertError):
    """The model is malformed."""


class UnsupportedError(OnertError):
    """The request is valid, but onert-py cannot carry it out."""


class InputError(OnertError):
    """The caller's data does not suit the model."""


class AmbiguousInputError(InputError):
    """The data can be read in two ways. It stops a whole data set, where a damaged sample is left out."""


class MissingLabelsError(InputError):
    """The data has no labels. It may still serve a task that needs none."""


class BoardError(OnertError):
    """A board on a serial port cannot be reached, or has lost a model's state."""


class LimitError(OnertError):
    """A stated limit was passed; see `Limits`."""
