"""Reading and writing MetaImage: `.mha`, and `.mhd` with its voxels in a second file.

SimpleITK is not used here because it returns whatever it could unpack of a damaged file, passes over the stated unit
and scaling, and on Windows opens no path with a letter beyond ASCII. Wherever it is right, the result is the same.
"""

import io
import math
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
from isal import isal_zlib

from cavum.io import voxels
from cavum.io.limits import check_voxels
from cavum.io.voxels import VolumeFile
from cavum.volume import Grid

# The first name of each is the one written. A LONG has 32 bits on every system.
_TYPES = {
    "i1": ("CHAR",),
    "u1": ("UCHAR",),
    "i2": ("SHORT",),
    "u2": ("USHORT",),
    "i4": ("INT", "LONG"),
    "u4": ("UINT", "ULONG"),
    "i8": ("LONG_LONG",),
    "u8": ("ULONG_LONG",),
    "f4": ("FLOAT",),
    "f8": ("DOUBLE",),
}
_ZLIB_OR_GZIP = 32 + isal_zlib.MAX_WBITS


def read_metaimage(path: Path) -> VolumeFile:
    with path.open("rb") as file:
        header = _read_header(file)
        count = int(header["NDims"])
        sizes = [int(size) for size in (header.get("ElementNumberOfChannels", 1), *header["DimSize"].split()[:count])]
        if len(sizes) != count + 1 or min(sizes) < 1:
            raise ValueError("the sizes do not fit the dimension")
        check_voxels(path, sizes)
        values = _read_values(path, file, header, sizes)
    slope, intercept = (float(header.get(f"ElementToIntensityFunction{part}", 0)) for part in ("Slope", "Offset"))
    values = voxels.rescaled(values, slope or 1, intercept)

    scale = voxels.mm_per(path, header.get("DistanceUnits", ""))
    # AnatomicalOrientation is passed over, as ITK does: it only restates the matrix, and often wrongly.
    matrix = _numbers(header, "TransformMatrix", "Rotation", "Orientation")
    spacing = _numbers(header, "ElementSpacing", "ElementSize")
    origin = _numbers(header, "Origin", "Offset", "Position") or [0.0] * count
    steps = np.reshape(matrix or np.eye(count), (count, count)) * np.c_[spacing[:count] or np.ones(count)] * scale
    missing = ((voxels.NO_ORIENTATION, matrix), (voxels.NO_SPACING, spacing))
    volume = voxels.placed(values, sizes, dict(enumerate(steps, start=1)), np.multiply(origin, scale))
    return replace(volume, warnings=tuple(warning.format("MHA") for warning, stated in missing if not stated))


def _read_header(file: BinaryIO) -> dict[str, str]:
    header = {}
    for line in voxels.header_lines(file):
        key, _, value = (part.strip() for part in line.partition("="))
        header[key] = value
        if key == "ElementDataFile":
            return header
    raise EOFError


def _numbers(header: Mapping[str, str], *synonyms: str) -> list[float]:
    return next(([float(part) for part in header[key].split()] for key in synonyms if key in header), [])


def _is_true(header: Mapping[str, str], *synonyms: str, default: bool = False) -> bool:
    return next((header[key].startswith(("T", "t", "1")) for key in synonyms if key in header), default)


def _read_values(path: Path, file: BinaryIO, header: Mapping[str, str], sizes: Sequence[int]) -> np.ndarray:
    codes = {f"MET_{name}": code for code, names in _TYPES.items() for name in names}
    order = ">" if _is_true(header, "BinaryDataByteOrderMSB", "ElementByteOrderMSB") else "<"
    dtype = np.dtype(order + codes[header["ElementType"].removesuffix("_ARRAY")])
    with ExitStack() as opened:
        if header["ElementDataFile"].upper() != "LOCAL":
            file = opened.enter_context(voxels.data_file(path, header["ElementDataFile"]).open("rb"))
        if skipped := int(header.get("HeaderSize", 0)):
            file.seek(0)
            voxels.skip_to_voxels(file, skipped, dtype, sizes)
        if not _is_true(header, "BinaryData", default=True):
            return voxels.read_written_out(file, dtype, sizes)
        if _is_true(header, "CompressedData"):
            unpacker = isal_zlib.decompressobj(_ZLIB_OR_GZIP)
            file = io.BytesIO(unpacker.decompress(file.read(), math.prod(sizes) * dtype.itemsize + 1))
            if not unpacker.eof:
                raise EOFError
        return voxels.read_voxels(file, dtype, sizes)


def write_metaimage(file: BinaryIO, array: np.ndarray, grid: Grid) -> None:
    packer = isal_zlib.compressobj()
    packed = [*map(packer.compress, voxels.stored_planes(array)), packer.flush()]
    header = {
        "ObjectType": ["Image"],
        "NDims": [3],
        "BinaryData": [True],
        "BinaryDataByteOrderMSB": [False],
        "CompressedData": [True],
        "CompressedDataSize": [sum(map(len, packed))],
        "TransformMatrix": grid.direction.T[::-1].ravel().tolist(),
        "Offset": grid.origin_mm.tolist(),
        "ElementSpacing": grid.spacing_mm[::-1].tolist(),
        "DimSize": list(grid.shape[::-1]),
        "ElementType": [f"MET_{_TYPES[array.dtype.str[1:]][0]}"],
        "ElementDataFile": ["LOCAL"],
    }
    file.write("".join(f"{key} = {' '.join(map(str, values))}\n" for key, values in header.items()).encode())
    file.writelines(packed)
