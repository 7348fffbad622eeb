"""Scans and masks as a PyRadiomics user holds them: paths or SimpleITK images, of two or three dimensions."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import SimpleITK as sitk

from cavum.errors import InputError
from cavum.io.scans import ScanOptions, read_scan
from cavum.io.sources import is_volume_file
from cavum.io.volumes import read_volume
from cavum.radiomics.settings import Settings
from cavum.volume import Grid, LabelMap, Scan
from cavum.volume.itk import grid_of

ScanSource: TypeAlias = str | os.PathLike[str] | Scan | sitk.Image
MaskSource: TypeAlias = str | os.PathLike[str] | LabelMap | sitk.Image


def load_scan(source: ScanSource, options: ScanOptions | None = None) -> tuple[Scan, bool]:
    """The scan, and whether it was stored with two dimensions. A SimpleITK image is not copied, so keep it alive."""
    if isinstance(source, sitk.Image):
        if source.GetNumberOfComponentsPerPixel() > 1:
            raise InputError("The image has several values per voxel. Select one channel.")
        return Scan(*_view(source, 0)), source.GetDimension() == 2
    if isinstance(source, Scan):
        return source, False
    path = _path(source, "image")
    scan = read_scan(path, options)
    one_slice = scan.grid.shape[0] == 1 and is_volume_file(path)
    return scan, one_slice and read_volume(path, options.transform if options else None).flat


def load_mask(source: MaskSource, settings: Settings) -> tuple[Path | LabelMap, Settings]:
    """A file is left to be read onto the scan's grid. The settings come back without a channel that is picked here."""
    if isinstance(source, sitk.Image):
        mask = LabelMap(*_view(source, settings.label_channel))
        return mask, replace(settings, label_channel=0) if settings.label_channel else settings
    return source if isinstance(source, LabelMap) else _path(source, "mask"), settings


def _path(source: object, role: str) -> Path:
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"The {role} is a {type(source).__name__}, which has no grid. Give a path or a SimpleITK image."
        )
    return Path(source)


def _view(image: sitk.Image, channel: int) -> tuple[np.ndarray, Grid]:
    if image.GetDimension() > 3:
        raise InputError(f"The image has {image.GetDimension()} dimensions. Select one volume.")
    array, channels = sitk.GetArrayViewFromImage(image), image.GetNumberOfComponentsPerPixel()
    if channel >= channels:
        raise InputError(f"label_channel is {channel}, and the mask's last channel is {channels - 1}. Lower it.")
    grid = grid_of(image if image.GetDimension() == 3 else sitk.JoinSeries([image]))
    return np.asarray(array[..., channel] if channels > 1 else array).reshape(grid.shape), grid
