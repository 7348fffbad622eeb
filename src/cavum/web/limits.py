"""The sizes past which a request is refused before it is read."""

MAX_UPLOAD_BYTES = 8 * 2**30
MAX_UPLOAD_FILES = 20_000
MAX_REQUEST_BYTES = 32 * 2**20
"""Of anything but an uploaded file."""
