"""NIfTI, NRRD and MetaImage files."""

from pathlib import Path

import numpy as np
import SimpleITK as sitk

from cavum.errors import InputError
from cavum.io.output import writing
from cavum.volume import Grid, LabelMap, Scan
from cavum.volume.itk import grid_of, to_itk


def read_volume(path: Path) -> tuple[np.ndarray, Grid]:
    try:
        image = sitk.ReadImage(str(path))
    except RuntimeError as error:
        raise InputError(f"{path} cannot be read. Check that it is a complete NIfTI, NRRD or MHA file.") from error
    return sitk.GetArrayFromImage(image), grid_of(image)


def write_image(image: Scan | LabelMap, path: str | Path) -> None:
    with writing(Path(path)) as partial:
        sitk.WriteImage(to_itk(image.array, image.grid), str(partial), useCompression=True, compressionLevel=1)
