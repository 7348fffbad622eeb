"""Reading NIfTI-1 and NIfTI-2, and writing NIfTI-1.

SimpleITK is not used here because it reads a truncated file without complaint, cannot read a sheared one, and picks
between two contradicting transforms in silence. Wherever it is right, the result is the same.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from cavum.errors import InputError
from cavum.io import voxels
from cavum.io.limits import check_voxels
from cavum.io.options import Transform
from cavum.io.shear import is_sheared
from cavum.io.voxels import VolumeFile
from cavum.volume import Grid

# Field: type and offset in NIfTI-1, then in NIfTI-2. `quatern` is b, c, d and the three offsets.
_FIELDS = {
    "dim": (("8i2", 40), ("8i8", 16)),
    "datatype": (("i2", 70), ("i2", 12)),
    "bitpix": (("i2", 72), ("i2", 14)),
    "pixdim": (("8f4", 76), ("8f8", 104)),
    "vox_offset": (("f4", 108), ("i8", 168)),
    "scale": (("2f4", 112), ("2f8", 176)),
    "units": (("u1", 123), ("i4", 500)),
    "qform_code": (("i2", 252), ("i4", 344)),
    "sform_code": (("i2", 254), ("i4", 348)),
    "quatern": (("6f4", 256), ("6f8", 352)),
    "srow": (("12f4", 280), ("12f8", 400)),
    "magic": (("S3", 344), ("S3", 4)),
}
_HEADER_SIZES = (348, 540)
_TYPES = {2: "u1", 4: "i2", 8: "i4", 16: "f4", 64: "f8", 256: "i1", 512: "u2", 768: "u4", 1024: "i8", 1280: "u8"}
_MM_PER_UNIT = {1: 1000.0, 3: 0.001}
_MM = 2
_SCANNER_ANATOMY = 1
_RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])


@dataclass(frozen=True)
class _Header:
    order: str
    fields: dict[str, np.ndarray]

    def __getitem__(self, name: str) -> np.ndarray:
        return self.fields[name]

    @property
    def sizes(self) -> list[int]:
        """Columns, rows, slices and any further axes."""
        dim = self["dim"].tolist()
        return dim[1 : dim[0] + 1] + [1] * (3 - dim[0])


def read_nifti(path: Path, transform: Transform | None = None) -> VolumeFile:
    with path.open("rb") as file:
        stream = voxels.gunzipped(file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        header = _read_header(path, stream)
        grid, warnings = _choose_grid(path, header, transform)
        stream.seek(max(int(header["vox_offset"]), stream.tell() + 4))
        values = voxels.read_voxels(stream, np.dtype(header.order + _TYPES[int(header["datatype"])]), header.sizes)
    layers = voxels.rescaled(values, *header["scale"].tolist()).reshape(1, *grid.shape)
    sized = np.abs(header["pixdim"][1:4]) > 0
    if header["sform_code"] <= 0 and not sized[: header["dim"][0]].all():
        warnings += (voxels.NO_SPACING.format("NIfTI"),)
    return VolumeFile(layers, grid, warnings=warnings, flat=bool(header["dim"][0] == 2))


def _read_header(path: Path, stream: BinaryIO) -> _Header:
    start = stream.read(4)
    layouts = {
        np.array(size, f"{order}i4").tobytes(): (order, version)
        for order in "<>"
        for version, size in enumerate(_HEADER_SIZES)
    }
    if start not in layouts:
        raise InputError(f"{path} is not a NIfTI file, whatever its name says. Export it again.")
    order, version = layouts[start]
    raw = start + stream.read(_HEADER_SIZES[version] - 4)
    if len(raw) < _HEADER_SIZES[version]:
        raise EOFError
    fields = {
        name: np.frombuffer(raw, order + places[version][0], 1, places[version][1])[0]
        for name, places in _FIELDS.items()
    }
    header = _Header(order, fields)
    # Without the mark it is Analyze, where the bytes of the transforms mean something else, or half of a pair.
    if header["magic"] not in (b"n+1", b"n+2"):
        raise InputError(f"{path} is Analyze, or a header without its voxels. Export it as one NIfTI file.")
    if not 1 <= header["dim"][0] <= 7 or min(header.sizes) < 1 or not 0 <= header["vox_offset"] < 2**31:
        raise InputError(f"{path} has a damaged header. Export it again.")
    check_voxels(path, header.sizes)
    if max(header.sizes[3:], default=1) > 1:
        count = int(np.prod(header.sizes[3:]))
        raise InputError(f"{path} holds {count} volumes (time points or channels). Save the one you want by itself.")
    if int(header["datatype"]) not in _TYPES:
        raise InputError(f"{path} holds colours or complex numbers. Export one number per voxel.")
    return header


def _choose_grid(path: Path, header: _Header, wanted: Transform | None) -> tuple[Grid, tuple[str, ...]]:
    builders = {"qform": _qform, "sform": _sform}
    stated = {name: _grid(header, build(header)) for name, build in builders.items() if header[f"{name}_code"] > 0}
    grids = {name: grid for name, grid in stated.items() if np.isfinite(grid.affine).all() and grid.voxel_ml > 0}
    if stated and not grids:
        raise InputError(f"{path} has a damaged transform, so its voxels cannot be placed. Export it again.")
    if not grids:
        unplaced = _grid(header, _RAS_TO_LPS @ np.diag([*_spacing(header), 1.0]))
        return unplaced, (voxels.NO_ORIENTATION.format("NIfTI"),)
    if len(grids) == 1:
        return grids.popitem()[1], ()
    if wanted:
        return grids[wanted], ()
    qform, sform = grids["qform"], grids["sform"]
    if _disagree_on_sides(qform, sform):
        raise InputError(
            f"{path} has two transforms that disagree on left and right.\n"
            f"  qform: {qform.describe()}\n  sform: {sform.describe()}\n"
            "Check a landmark in a viewer, then choose with --transform qform or --transform sform."
        )
    # A qform cannot hold a shear, so it is only an approximation of a sheared sform.
    if is_sheared(sform):
        return sform, ()
    name = "sform" if header["sform_code"] == _SCANNER_ANATOMY else "qform"  # as ITK chooses
    if qform.matches(sform, tolerance_mm=0.5 * float(qform.spacing_mm.min())):
        return grids[name], ()
    return grids[name], (f"The NIfTI file's qform and sform differ; the {name} was used. --transform chooses.",)


def _disagree_on_sides(first: Grid, second: Grid) -> bool:
    """Whether one is a mirror image of the other, or they send the patient's left along different array directions."""
    mirrored = np.linalg.det(first.direction) * np.linalg.det(second.direction) < 0
    return bool(mirrored or first.direction[0] @ second.direction[0] < 0.5)


def _grid(header: _Header, ras: np.ndarray) -> Grid:
    affine = (_RAS_TO_LPS @ ras)[:, [2, 1, 0, 3]]
    affine[:3] *= _MM_PER_UNIT.get(int(header["units"]) & 7, 1.0)
    return Grid(tuple(header.sizes[2::-1]), affine)


def _spacing(header: _Header) -> np.ndarray:
    spacing = np.abs(header["pixdim"][1:4].astype(np.float64))
    return np.where(spacing > 0, spacing, 1.0)


def _qform(header: _Header) -> np.ndarray:
    vector, offset = header["quatern"].astype(np.float64).reshape(2, 3)
    rest = 1 - vector @ vector
    # The threshold is the reference library's: below it, the remainder is the rounding of a half turn.
    a, (b, c, d) = (np.sqrt(rest), vector) if rest >= 1e-7 else (0.0, vector / np.linalg.norm(vector))
    cross = np.array([[0, -d, c], [d, 0, -b], [-c, b, 0]])
    affine = np.eye(4)
    affine[:3, :3] = (np.eye(3) + 2 * a * cross + 2 * cross @ cross) * _spacing(header)
    affine[:3, 2] *= -1 if header["pixdim"][0] < 0 else 1
    affine[:3, 3] = offset
    return affine


def _sform(header: _Header) -> np.ndarray:
    affine = np.vstack([header["srow"].reshape(3, 4), [0.0, 0.0, 0.0, 1.0]])
    lengths = np.linalg.norm(affine[:3, :3], axis=0)
    if np.allclose(lengths, _spacing(header), rtol=1e-5, atol=0):
        affine[:3, :3] *= _spacing(header) / lengths  # the stated spacing has been rounded once, the lengths thrice
    return affine


def write_nifti(stream: BinaryIO, array: np.ndarray, grid: Grid) -> None:
    """With the same geometry in both transforms, since programs differ in which they read."""
    if max(grid.shape) >= 2**15:
        raise OSError("NIfTI holds at most 32,767 voxels along an axis, and NRRD any number")
    ras = (_RAS_TO_LPS @ grid.affine)[:3, [2, 1, 0, 3]]
    spacing = grid.spacing_mm[::-1]
    handedness = np.sign(np.linalg.det(ras[:, :3]))
    size = _HEADER_SIZES[0]
    values = {
        "dim": [3, *grid.shape[::-1], 1, 1, 1, 1],
        "datatype": {name: code for code, name in _TYPES.items()}[array.dtype.str[1:]],
        "bitpix": 8 * array.itemsize,
        "pixdim": [handedness, *spacing, 0, 0, 0, 0],
        "vox_offset": size + 4,
        "scale": [1, 0],
        "units": _MM,
        "qform_code": 0 if is_sheared(grid) else _SCANNER_ANATOMY,
        "sform_code": _SCANNER_ANATOMY,
        "quatern": [*_quaternion(ras[:, :3] / spacing * [1, 1, handedness]), *ras[:, 3]],
        "srow": ras.ravel(),
        "magic": b"n+1",
    }
    raw = bytearray(size.to_bytes(4, "little") + bytes(size))
    for name, ((kind, offset), _) in _FIELDS.items():
        np.frombuffer(raw, f"<{kind}", 1, offset)[0] = values[name]
    stream.write(raw)
    stream.writelines(voxels.stored_planes(array))


def _quaternion(rotation: np.ndarray) -> np.ndarray:
    """b, c and d, with a positive. They are read from the largest row of the products of all pairs of the four."""
    twist = (rotation - rotation.T)[[2, 0, 1], [1, 2, 0]]
    products = np.empty((4, 4))
    products[0] = products[:, 0] = [1 + rotation.trace(), *twist]
    products[1:, 1:] = rotation + rotation.T + (1 - rotation.trace()) * np.eye(3)
    row = products[products.diagonal().argmax()]
    return row[1:] / np.linalg.norm(row) * (-1 if row[0] < 0 else 1)
