"""The stored values of a DICOM file's frames, in any common transfer syntax."""

import io
from collections.abc import Callable, Iterator
from typing import BinaryIO

import imagecodecs
import numpy as np
import pydicom
from pydicom import uid
from pydicom.encaps import generate_frames

from cavum.errors import InputError
from cavum.io.dicom.elements import integer, parsing
from cavum.io.dicom.headers import Header

# imagecodecs, unlike pydicom's plugins, lets threads decode side by side.
_CODECS = {
    **dict.fromkeys(uid.JPEGTransferSyntaxes, "jpeg_decode"),
    **dict.fromkeys(uid.JPEGLSTransferSyntaxes, "jpegls_decode"),
    **dict.fromkeys(uid.JPEG2000TransferSyntaxes, "jpeg2k_decode"),
}
_END_OF_IMAGE = b"\xff\xd9"


def stored_type(header: Header) -> tuple[np.dtype, int]:
    """The type of the stored values, and how many of its bits are in use."""
    allocated = integer(header.dataset, "BitsAllocated") or 16
    kind = "i" if integer(header.dataset, "PixelRepresentation") else "u"
    with parsing(header.file):
        return np.dtype(f"{kind}{max(allocated // 8, 1)}"), integer(header.dataset, "BitsStored") or allocated


def stored_frames(header: Header) -> Iterator[np.ndarray]:
    dtype, bits = stored_type(header)
    spare = dtype.itemsize * 8 - bits
    with parsing(header.file), header.file.open() as stream:
        if header.pixels_at:
            stream.seek(header.pixels_at)
        else:
            stream = io.BytesIO(pydicom.dcmread(stream).PixelData)
        frames = _reader(header)(header, stream, dtype)
        for _ in range(header.count):
            pixels = next(frames).reshape(header.shape).astype(dtype, copy=False)
            # The spare bits may hold anything, and a codec knows nothing of the sign.
            yield (pixels << spare) >> spare if spare > 0 else pixels


def _reader(header: Header) -> Callable[[Header, BinaryIO, np.dtype], Iterator[np.ndarray]]:
    if header.syntax in uid.UncompressedTransferSyntaxes:
        return _bits if integer(header.dataset, "BitsAllocated") == 1 else _plain
    if header.syntax == uid.RLELossless:
        return _run_lengths
    if header.syntax in _CODECS:
        return _pictures
    raise InputError(
        f"{header.file} is encoded as {header.syntax.name}, which Cavum cannot read. Export it uncompressed."
    )


def _plain(header: Header, stream: BinaryIO, dtype: np.dtype) -> Iterator[np.ndarray]:
    stored = dtype.newbyteorder("<" if header.syntax.is_little_endian else ">")
    while True:
        yield np.frombuffer(stream.read(header.shape[0] * header.shape[1] * dtype.itemsize), stored)


def _bits(header: Header, stream: BinaryIO, dtype: np.dtype) -> Iterator[np.ndarray]:
    """One frame follows another with no padding, so a frame may begin in the middle of a byte."""
    size = header.shape[0] * header.shape[1]
    rest = np.empty(0, np.uint8)
    while True:
        packed = np.frombuffer(stream.read((size - rest.size + 7) // 8), np.uint8)
        frame, rest = np.split(np.concatenate([rest, np.unpackbits(packed, bitorder="little")]), [size])
        yield frame


def _run_lengths(header: Header, stream: BinaryIO, dtype: np.dtype) -> Iterator[np.ndarray]:
    for encoded in generate_frames(stream.read(), number_of_frames=header.count):
        yield np.frombuffer(imagecodecs.dicomrle_decode(encoded, dtype), dtype)


def _pictures(header: Header, stream: BinaryIO, dtype: np.dtype) -> Iterator[np.ndarray]:
    decode = getattr(imagecodecs, _CODECS[header.syntax])
    for encoded in generate_frames(stream.read(), number_of_frames=header.count):
        # libjpeg would make up the rest of a truncated picture.
        if _END_OF_IMAGE not in encoded[-64:]:
            raise EOFError
        yield decode(encoded)
