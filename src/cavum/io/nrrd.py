"""Reading and writing NRRD, after Teem's "Definition of NRRD File Format".

SimpleITK is not used here because it passes over `space units`, reads the spaces with a time axis as if they were
LPS, and on Windows opens no path with a letter beyond ASCII. Wherever it is right, the result is the same.
"""

import bz2
import re
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice, takewhile
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from cavum.errors import InputError
from cavum.io import voxels
from cavum.io.limits import check_voxels
from cavum.io.voxels import VolumeFile
from cavum.volume import Grid

# The first name of each is the one written.
_TYPES = {
    "i1": ("int8", "signed char", "int8_t"),
    "u1": ("uint8", "uchar", "unsigned char", "uint8_t"),
    "i2": ("int16", "short", "short int", "signed short", "signed short int", "int16_t"),
    "u2": ("uint16", "ushort", "unsigned short", "unsigned short int", "uint16_t"),
    "i4": ("int32", "int", "signed int", "int32_t"),
    "u4": ("uint32", "uint", "unsigned int", "uint32_t"),
    "i8": ("int64", "longlong", "long long", "long long int", "signed long long", "signed long long int", "int64_t"),
    "u8": ("uint64", "ulonglong", "unsigned long long", "unsigned long long int", "uint64_t"),
    "f4": ("float",),
    "f8": ("double",),
}
_UNPACKED: dict[str, Any] = {
    "raw": lambda file: file,
    **dict.fromkeys(("gzip", "gz"), voxels.gunzipped),
    **dict.fromkeys(("bzip2", "bz2"), bz2.BZ2File),
}
_WRITTEN_OUT = ("ascii", "text", "txt")
# The other spaces, such as scanner-xyz and 3D-right-handed, say nothing about the patient.
_SIGNS_TO_LPS = {"ras": (-1, -1, 1), "las": (1, -1, 1), "lps": (1, 1, 1)}
_SPATIAL_KINDS = ("domain", "space", "???", "none")


def read_nrrd(path: Path) -> VolumeFile:
    with path.open("rb") as file:
        header, pairs = _read_header(file)
        sizes = [int(size) for size in header["sizes"].split()]
        if len(sizes) != int(header["dimension"]) or min(sizes) < 1:
            raise ValueError("the sizes do not fit the dimension")
        check_voxels(path, sizes)
        steps_mm, origin_mm, warnings = _geometry(path, header, len(sizes))
        values = _read_values(path, file, header, sizes)
    return replace(voxels.placed(values, sizes, steps_mm, origin_mm), fields=pairs, warnings=warnings)


def _read_header(file: BinaryIO) -> tuple[dict[str, str], dict[str, str]]:
    """The fields, by their names without capitals or spaces, and the free pairs of key and value."""
    if file.read(4) != b"NRRD":
        raise ValueError("no magic")
    header, pairs = {}, {}
    for line in islice(takewhile(bool, voxels.header_lines(file)), 1, None):
        if not line.startswith("#"):
            name, mark, value = re.split("(:=|: )", line, maxsplit=1)
            if mark == ":=":
                pairs[name] = re.sub(r"\\([n\\])", lambda found: found[1].replace("n", "\n"), value)
            else:
                header[name.lower().replace(" ", "")] = value.strip()
    return header, pairs


def _read_values(path: Path, file: BinaryIO, header: Mapping[str, str], sizes: list[int]) -> np.ndarray:
    code = {name: code for code, names in _TYPES.items() for name in names}[header["type"].lower()]
    encoding = header["encoding"].lower()
    if encoding not in (*_UNPACKED, *_WRITTEN_OUT):
        raise InputError(f"{path} is encoded as {encoding}, which Cavum cannot read. Save it raw or with gzip.")
    with ExitStack() as opened:
        if "datafile" in header:
            file = opened.enter_context(voxels.data_file(path, header["datafile"]).open("rb"))
        list(islice(voxels.header_lines(file), int(header.get("lineskip", 0))))
        dtype, stream = np.dtype(code), file if encoding in _WRITTEN_OUT else _UNPACKED[encoding](file)
        voxels.skip_to_voxels(stream, int(header.get("byteskip", 0)), dtype, sizes)
        if encoding in _WRITTEN_OUT:
            return voxels.read_written_out(stream, dtype, sizes)
        if dtype.itemsize > 1:
            dtype = dtype.newbyteorder(">" if header["endian"].lower() == "big" else "<")
        return voxels.read_voxels(stream, dtype, sizes)


def _geometry(path: Path, header: Mapping[str, str], count: int) -> tuple[dict[int, Any], Any, tuple[str, ...]]:
    """The step along each spatial axis and the origin, in LPS mm, and warnings."""
    if "spacedirections" not in header:
        return _unoriented(path, header, count)
    vectors = _vectors(header["spacedirections"])
    if len(vectors) != count:
        raise ValueError("the directions do not fit the dimension")
    steps = {axis: vector for axis, vector in enumerate(vectors) if vector.any()}
    words = re.split("[- ]", header.get("space", "").lower())
    signs = _SIGNS_TO_LPS.get("".join(word[0] for word in words[:3]) if len(words) > 2 else words[0].removesuffix("t"))
    units = [*_quoted(header.get("spaceunits", "")), "", "", ""][:3]
    scale = np.multiply(signs or 1, [voxels.mm_per(path, unit) for unit in units])
    [origin] = _vectors(header.get("spaceorigin", "none"))
    warnings = () if signs else (voxels.NO_ORIENTATION.format("NRRD"),)
    return {axis: step * scale for axis, step in steps.items()}, origin * scale, warnings


def _unoriented(path: Path, header: Mapping[str, str], count: int) -> tuple[dict[int, Any], Any, tuple[str, ...]]:
    kinds = header.get("kinds", "domain " * count).lower().split()
    axes = [axis for axis in range(count) if kinds[axis] in _SPATIAL_KINDS][:3]
    spacing, low = (
        np.array(header.get(name, "nan " * count).split(), float)[axes] for name in ("spacings", "axismins")
    )
    units, centres = _quoted(header.get("units", '""' * count)), header.get("centers", "cell " * count).split()
    scale = np.array([voxels.mm_per(path, units[axis]) for axis in axes])
    found = (voxels.NO_ORIENTATION, *([voxels.NO_SPACING] if np.isnan(spacing).any() else []))
    spacing = np.nan_to_num(spacing, nan=1.0)
    origin = np.nan_to_num(low + spacing * [0 if centres[axis] == "node" else 0.5 for axis in axes])
    steps = dict(zip(axes, np.diag(spacing * scale), strict=True))
    return steps, origin * scale, tuple(warning.format("NRRD") for warning in found)


def _vectors(text: str) -> list[np.ndarray]:
    """Their parts along x, y and z, without time. `none` is the zero vector."""
    found = re.findall(r"\(([^)]*)\)|none", text)
    return [np.array([*(parts or "0").split(","), 0, 0][:3], float) for parts in found]


def _quoted(text: str) -> list[str]:
    return re.findall(r'"([^"]*)"', text)


def write_nrrd(file: BinaryIO, array: np.ndarray, grid: Grid, pairs: Mapping[str, str]) -> None:
    *steps, origin = (f"({','.join(map(repr, column))})" for column in grid.affine[:3, [2, 1, 0, 3]].T.tolist())
    lines = [
        "NRRD0004",
        f"type: {_TYPES[array.dtype.str[1:]][0]}",
        "dimension: 3",
        "space: left-posterior-superior",
        f"sizes: {' '.join(map(str, grid.shape[::-1]))}",
        f"space directions: {' '.join(steps)}",
        "kinds: domain domain domain",
        "endian: little",
        "encoding: gzip",
        f"space origin: {origin}",
        *(re.sub(r"\r\n?|\n", r"\\n", f"{key}:={value}".replace("\\", "\\\\")) for key, value in pairs.items()),
    ]
    file.write("\n".join([*lines, "", ""]).encode())
    with voxels.gzipped(file) as stream:
        stream.writelines(voxels.stored_planes(array))
