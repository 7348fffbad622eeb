"""Errors that a user can cause. A message says which file, what is wrong and what to do."""


class CavumError(Exception):
    """Base of the family. The command line prints the message, without a traceback."""


class InputError(CavumError):
    """A file is missing, broken, ambiguous or past a stated limit."""


class UnsuitableError(CavumError):
    """The input was read but cannot answer the question: an MRI, the wrong body part, an empty mask."""


class SettingsError(CavumError):
    """An option or a settings file asks for something unknown or impossible."""


class MissingExtraError(CavumError):
    """The command needs an optional group of dependencies."""
