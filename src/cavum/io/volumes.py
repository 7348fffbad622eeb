"""Files that hold a whole volume: NIfTI, NRRD and MetaImage."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from cavum.errors import InputError, SettingsError
from cavum.io.label_names import slicer_fields
from cavum.io.limits import check_voxels
from cavum.io.nifti import read_nifti
from cavum.io.options import Transform
from cavum.io.output import writing
from cavum.io.shear import tidied, unsheared
from cavum.io.sources import volume_format
from cavum.volume import PADDING_HU, Grid, LabelMap, Scan
from cavum.volume.itk import to_itk

_ITK_READERS = {"NRRD": "NrrdImageIO", "MHA": "MetaImageIO"}
_WRITTEN_ENDINGS = (".nii.gz", ".nii", ".nrrd", ".mha")


@dataclass(frozen=True, eq=False)
class VolumeFile:
    """`layers` has a leading axis, which is longer than 1 in a layered segmentation. `grid` may be sheared."""

    layers: np.ndarray
    grid: Grid
    fields: Mapping[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()


def read_volume(path: Path, transform: Transform | None = None) -> VolumeFile:
    if volume_format(path) != "NIfTI":
        return _read_with_itk(path)
    array, grid, warnings = read_nifti(path, transform)
    return VolumeFile(array[None], tidied(grid), warnings=warnings)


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


def _read_with_itk(path: Path) -> VolumeFile:
    kind = str(volume_format(path))
    reader = sitk.ImageFileReader()
    reader.SetImageIO(_ITK_READERS[kind])
    reader.SetFileName(str(path))
    try:
        reader.ReadImageInformation()
        check_voxels(path, (*reader.GetSize(), reader.GetNumberOfComponents()))
        array = sitk.GetArrayFromImage(reader.Execute())
    except RuntimeError as error:
        raise InputError(f"{path} is truncated, damaged or not {kind}. Copy or export it again.") from error
    grid = _spatial_grid(reader)
    if array.dtype.kind == "c" or not np.isfinite(grid.affine).all() or not grid.voxel_ml > 0:
        raise InputError(f"{path} is not a volume of real numbers in patient space. Export it again.")
    if reader.GetNumberOfComponents() > 1:
        array = np.moveaxis(array, -1, 0)
    fields = {key: reader.GetMetaData(key) for key in reader.GetMetaDataKeys()}
    placed = kind != "NRRD" or "NRRD_space" in fields
    warnings = () if placed else ("The NRRD file states no orientation, so left and right may be swapped.",)
    return VolumeFile(array.reshape(-1, *grid.shape), tidied(grid), fields, warnings)


def _spatial_grid(reader: sitk.ImageFileReader) -> Grid:
    """The first three axes. A flat picture becomes one slice."""
    stored = reader.GetDimension()
    kept = min(stored, 3)
    affine = np.eye(4)
    affine[:kept, :kept] = (np.reshape(reader.GetDirection(), (stored, stored)) * reader.GetSpacing())[:kept, :kept]
    affine[:kept, 3] = reader.GetOrigin()[:kept]
    return Grid((*reader.GetSize(), 1, 1)[2::-1], affine[:, [2, 1, 0, 3]])


def check_image_name(path: Path) -> None:
    """Raise unless `write_image` knows the format. Call it before long work."""
    if not path.name.endswith(_WRITTEN_ENDINGS):
        raise SettingsError(f"{path} has no known ending. End its name in one of {', '.join(_WRITTEN_ENDINGS)}.")


def write_image(image: Scan | LabelMap, path: str | Path) -> None:
    """The format follows from the name. NRRD keeps the names of labels, the way 3D Slicer does."""
    path = Path(path)
    check_image_name(path)
    converted = to_itk(image.array, image.grid)
    if isinstance(image, LabelMap) and volume_format(path) == "NRRD":
        for key, value in slicer_fields(image).items():
            converted.SetMetaData(key, value)
    with writing(path) as partial:
        partial.touch()  # ITK does not say why it cannot write
        try:
            sitk.WriteImage(converted, str(partial), useCompression=True, compressionLevel=1)
        except RuntimeError as error:
            raise OSError("the disk may be full") from error
