"""The node's log. It holds no text from a DICOM object but a well-formed UID, and so no patient's name."""

import logging
import os
import warnings

log = logging.getLogger("cavum.pacs")

_LIBRARIES = ("pydicom", "pynetdicom")


def silence_libraries() -> None:
    """They quote the values that they dislike. This holds even in a program that logs everything."""
    for name in _LIBRARIES:
        logging.getLogger(name).propagate = False
        warnings.filterwarnings("ignore", module=name)


def cause(error: BaseException) -> str:
    """What went wrong, without the error's own message, which may quote anything."""
    return os.strerror(error.errno) if isinstance(error, OSError) and error.errno else type(error).__name__
