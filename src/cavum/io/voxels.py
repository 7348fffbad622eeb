"""What NIfTI, NRRD and MetaImage share: a block of numbers after a header, with the first axis running fastest."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any, BinaryIO

import numpy as np
from isal import igzip

from cavum.errors import InputError
from cavum.volume import Grid

NO_ORIENTATION = "The {} file states no orientation, so left and right may be swapped."
NO_SPACING = "The {} file states no voxel size. 1 mm was assumed, so lengths and volumes may be wrong."

_MM_PER_UNIT = {"": 1.0, "?": 1.0, "mm": 1.0, "cm": 10.0, "m": 1000.0, "um": 1e-3, "\N{GREEK SMALL LETTER MU}m": 1e-3}
_SPELLED_UNITS = {"millimeter": "mm", "centimeter": "cm", "meter": "m", "micrometer": "um", "micron": "um"}
_CHUNK_BYTES = 2**22
_HEADER_BYTES = 2**24


@dataclass(frozen=True, eq=False)
class VolumeFile:
    """`layers` has a leading axis, which is longer than 1 in a layered segmentation. `grid` may be sheared.

    `fields` are the header's free entries. `flat` says that the file has two spatial axes, not three.
    """

    layers: np.ndarray
    grid: Grid
    fields: Mapping[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    flat: bool = False


def placed(values: np.ndarray, sizes: Sequence[int], steps_mm: Mapping[int, Any], origin_mm: Any) -> VolumeFile:
    """`steps_mm` holds the LPS step along each spatial axis. Every other axis counts layers."""
    spatial = list(steps_mm)[:3]
    if len(spatial) < 2:
        raise ValueError("fewer than two spatial axes")
    columns = [np.append(steps_mm[axis], [0.0])[:3] for axis in spatial]
    if len(columns) == 2:
        # As in ITK, a picture in the plane z = 0 is stacked towards the head, whichever way its axes turn.
        normal = np.cross(columns[0], columns[1])
        columns.append(normal / (np.linalg.norm(normal) or 1) if normal[:2].any() else np.array([0.0, 0.0, 1.0]))
    affine = np.eye(4)
    affine[:3] = np.column_stack([*columns[::-1], np.append(origin_mm, [0.0])[:3]])
    grid = Grid((*(sizes[axis] for axis in spatial), 1)[2::-1], affine)
    order = [*spatial, *(axis for axis in range(len(sizes)) if axis not in spatial)]
    layers = values.reshape(sizes, order="F").transpose(order[::-1]).reshape(-1, *grid.shape)
    return VolumeFile(layers, grid, flat=len(spatial) == 2)


def mm_per(path: Path, unit: str) -> float:
    spelled = unit.casefold().replace("metre", "meter").removesuffix("s")
    if (factor := _MM_PER_UNIT.get(_SPELLED_UNITS.get(spelled, spelled))) is None:
        raise InputError(f"{path} measures its voxels in '{unit}', which is no known length. Export it in mm.")
    return factor


def header_lines(file: BinaryIO) -> Iterator[str]:
    """Lines of text, each read only when it is asked for, so that the file stands at the start of the next."""
    while line := file.readline(_HEADER_BYTES):
        if file.tell() >= _HEADER_BYTES:
            raise ValueError("the header does not end")
        yield line.decode(errors="replace").rstrip("\r\n")


def data_file(header: Path, name: str) -> Path:
    """The file that a detached header names. A header from elsewhere must not be able to read any file on the disk."""
    if name.upper().split()[0] == "LIST" or "%" in name.split()[0]:
        raise InputError(f"{header} spreads its voxels over several files. Save it as one file.")
    relative = PureWindowsPath(name)  # splits at both kinds of slash
    if relative.anchor or ".." in relative.parts:
        raise InputError(f"{header} has its voxels in {name}, outside its folder. Save it as one file.")
    path = header.parent.joinpath(*relative.parts)
    if not path.is_file():
        raise InputError(f"{header} has its voxels in {path}, which is missing. Copy that file too.")
    return path


def skip_to_voxels(stream: BinaryIO, skipped: int, dtype: np.dtype, sizes: Sequence[int]) -> None:
    """-1 says that the voxels are the file's last bytes."""
    if skipped == -1:
        stream.seek(-math.prod(sizes) * dtype.itemsize, 2)
    elif skipped:
        stream.seek(skipped, 1)


def read_voxels(stream: BinaryIO, dtype: np.dtype, sizes: Sequence[int]) -> np.ndarray:
    """One-dimensional, in this computer's byte order. Raises EOFError if there are too few."""
    array = np.empty(math.prod(sizes), dtype.newbyteorder("="))
    raw = array.view(np.uint8)
    for start in range(0, raw.size, _CHUNK_BYTES):
        part = raw[start : start + _CHUNK_BYTES]
        if stream.readinto(part) < part.size:  # type: ignore[attr-defined]
            raise EOFError
    stream.read(1)  # reaching the end makes a decompressor verify its checksum
    return array if dtype.isnative else array.byteswap(inplace=True)


def read_written_out(file: BinaryIO, dtype: np.dtype, sizes: Sequence[int]) -> np.ndarray:
    """Voxels that are stored as text."""
    values = np.fromfile(file, dtype.newbyteorder("="), math.prod(sizes), sep=" ")
    if values.size < math.prod(sizes):
        raise EOFError
    return values


def rescaled(array: np.ndarray, slope: float, intercept: float) -> np.ndarray:
    """A slope of 0 stands for no scaling."""
    intercept = intercept if np.isfinite(intercept) else 0.0
    if slope == 0 or not np.isfinite(slope) or (slope, intercept) == (1, 0):
        return array
    array = array.astype(np.float64 if array.dtype == np.float64 else np.float32, copy=False)
    for start in range(0, array.size, _CHUNK_BYTES // 8):
        part = array[start : start + _CHUNK_BYTES // 8]
        part[:] = part * np.float64(slope) + intercept
    return array


def gunzipped(file: BinaryIO) -> Any:
    return igzip.GzipFile(fileobj=file, mode="rb")


def gzipped(file: BinaryIO) -> Any:
    """With neither a name nor a date in it: the name may be a patient's, and equal images give equal files."""
    return igzip.GzipFile("", "wb", fileobj=file, mtime=0)


def stored_planes(array: np.ndarray) -> Iterator[memoryview]:
    """The bytes of each plane, little endian."""
    for plane in array:
        yield np.ascontiguousarray(plane, array.dtype.newbyteorder("<")).reshape(-1).view(np.uint8).data
