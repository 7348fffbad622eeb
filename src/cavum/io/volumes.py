"""Files that hold a whole volume: NIfTI, NRRD and MetaImage."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from isal.igzip_lib import IsalError

from cavum.errors import InputError, SettingsError
from cavum.io.label_names import slicer_fields
from cavum.io.metaimage import read_metaimage, write_metaimage
from cavum.io.nifti import read_nifti, write_nifti
from cavum.io.nrrd import read_nrrd, write_nrrd
from cavum.io.options import Transform
from cavum.io.output import writing
from cavum.io.shear import tidied, unsheared
from cavum.io.sources import volume_format
from cavum.io.voxels import VolumeFile, gzipped
from cavum.volume import PADDING_HU, LabelMap, Scan

_WRITTEN_ENDINGS = (".nii.gz", ".nii", ".nrrd", ".mha")


def read_volume(path: Path, transform: Transform | None = None) -> VolumeFile:
    kind = volume_format(path)
    try:
        if kind == "NIfTI":
            volume = read_nifti(path, transform)
        else:
            volume = read_nrrd(path) if kind == "NRRD" else read_metaimage(path)
    except (EOFError, OSError, LookupError, ValueError, OverflowError, IsalError) as error:  # type: ignore[misc]
        raise InputError(f"{path} is truncated, damaged or not {kind}. Copy or export it again.") from error
    if not np.isfinite(volume.grid.affine).all() or not volume.grid.voxel_ml > 0:
        raise InputError(f"{path} has a damaged geometry, so its voxels cannot be placed. Export it again.")
    return replace(volume, grid=tidied(volume.grid))


def read_volume_scan(path: Path, transform: Transform | None = None) -> Scan:
    volume = read_volume(path, transform)
    if len(volume.layers) > 1:
        raise InputError(
            f"{path} holds {len(volume.layers)} volumes (time points or channels). Save the one you want by itself."
        )
    array, warnings = volume.layers[0], volume.warnings
    if array.dtype.kind == "f" and not (finite := np.isfinite(array)).all():
        array[~finite] = PADDING_HU
        warnings += (f"{np.count_nonzero(~finite):,} voxels are not numbers and count as outside the field of view.",)
    return unsheared(path, Scan(array, volume.grid, warnings=warnings, source=f"{volume_format(path)} file"))


def check_image_name(path: Path) -> None:
    """Raise unless `write_image` knows the format. Call it before long work."""
    if not path.name.endswith(_WRITTEN_ENDINGS):
        raise SettingsError(f"{path} has no known ending. End its name in one of {', '.join(_WRITTEN_ENDINGS)}.")


def write_image(image: Scan | LabelMap, path: str | Path) -> None:
    """The format follows from the name. NRRD keeps the names of labels, the way 3D Slicer does."""
    path = Path(path)
    check_image_name(path)
    array = image.array.view(np.uint8) if image.array.dtype == bool else image.array
    with writing(path) as partial, partial.open("wb") as file:
        if path.suffix == ".nrrd":
            write_nrrd(file, array, image.grid, slicer_fields(image) if isinstance(image, LabelMap) else {})
        elif path.suffix == ".mha":
            write_metaimage(file, array, image.grid)
        else:
            with gzipped(file) if path.suffix == ".gz" else file as stream:
                write_nifti(stream, array, image.grid)
