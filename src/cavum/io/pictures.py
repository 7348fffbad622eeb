"""A stack of JPEG, PNG, BMP or TIFF slices. They hold no geometry, so the user states it."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from cavum.errors import InputError, SettingsError
from cavum.io.folders import File
from cavum.io.limits import check_voxels
from cavum.io.options import ScanOptions
from cavum.volume import Grid, Scan

PICTURE_ENDINGS = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff")

_TOWARDS = {
    "left": (1, 0, 0),
    "right": (-1, 0, 0),
    "back": (0, 1, 0),
    "front": (0, -1, 0),
    "head": (0, 0, 1),
    "feet": (0, 0, -1),
}
# Plane: what is at the bottom of a picture, what can be on its left, and where the slices can move.
_PLANES = {
    "axial": ("back", ("right", "left"), ("head", "feet")),
    "coronal": ("feet", ("right", "left"), ("front", "back")),
    "sagittal": ("feet", ("front", "back"), ("left", "right")),
}


def read_pictures(path: Path, files: list[File], options: ScanOptions) -> Scan:
    """`files` are in natural order. With a window, grey levels become HU; without one they stay as they are."""
    direction, spacing = _geometry(path, len(files), options)
    folders = Counter(file.path.parent for file in files)
    if len(folders) > 1:
        listed = ", ".join(f"{folder} ({count})" for folder, count in folders.items())
        raise InputError(f"{path} has pictures in several folders: {listed}. Give the folder of one stack.")
    array = _stacked(path, files)
    window = None
    if options.window:
        level, width = options.window
        window = (level - width / 2, level + width / 2)
        array = np.linspace(*window, np.iinfo(array.dtype).max + 1, dtype=np.float32)[array]
    return Scan(
        array,
        Grid.build(array.shape, spacing, 0.0, direction),
        not_hu=None if window else "it is a stack of pictures whose window was not stated with --window LEVEL WIDTH",
        window_hu=window,
        slice_mm=spacing[0],
        warnings=("Read from pictures: sizes and sides are as stated, and cannot be checked.", *_skipped(files)),
        source=f"{len(files)} {options.plane} pictures",
    )


def _geometry(path: Path, count: int, options: ScanOptions) -> tuple[np.ndarray, tuple[float, ...]]:
    plane, spacing, towards, left = options.plane, options.spacing_mm, options.towards, options.picture_left
    if not (plane and spacing and towards and left):
        flags = {"--plane": plane, "--spacing": spacing, "--towards": towards, "--picture-left": left}
        raise SettingsError(
            f"{path} holds {count} pictures, which do not say where they lie in the patient. "
            f"State {', '.join(flag for flag, value in flags.items() if not value)}. For example: "
            "--plane coronal --spacing 0.4 0.4 1 --towards back --picture-left right --window 400 3000"
        )
    if plane not in _PLANES:
        raise SettingsError(f"--plane must be one of {', '.join(_PLANES)}, not {plane}.")
    bottom, sides, ends = _PLANES[plane]
    for flag, value, allowed in (("--towards", towards, ends), ("--picture-left", left, sides)):
        if value not in allowed:
            raise SettingsError(f"For {plane} pictures {flag} must be {' or '.join(allowed)}, not {value}.")
    if len(spacing) != 3 or not all(0 < size < np.inf for size in spacing):
        raise SettingsError("--spacing takes three sizes above 0 mm: between columns, rows and slices.")
    if options.window and not (np.isfinite(options.window).all() and options.window[1] > 0):
        raise SettingsError("--window takes a level and a width above 0, in HU.")
    return np.column_stack([_TOWARDS[towards], _TOWARDS[bottom], np.negative(_TOWARDS[left])]), spacing[::-1]


def _stacked(path: Path, files: list[File]) -> np.ndarray:
    first = _grey(files[0])
    check_voxels(path, (len(files), *first.shape))
    array = np.empty((len(files), *first.shape), first.dtype)
    for place, file in enumerate(files):
        pixels = _grey(file) if place else first
        if (pixels.shape, pixels.dtype) != (first.shape, first.dtype):
            raise InputError(f"{file} differs in size or depth from {files[0]}. Keep only the slices in the folder.")
        array[place] = pixels
    return array


def _grey(file: File) -> np.ndarray:
    from PIL import Image, ImageOps

    try:
        with file.open() as stream, Image.open(stream) as picture:
            if picture.mode in ("I", "F") or getattr(picture, "n_frames", 1) > 1:
                raise InputError(f"{file} is not one picture of 8 or 16 bits. Export the scan as DICOM or NIfTI.")
            upright = ImageOps.exif_transpose(picture)
            return (
                np.asarray(upright, np.uint16) if picture.mode.startswith("I;16") else np.asarray(upright.convert("L"))
            )
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{file} is empty, truncated or too large for a slice. Export it again.") from error


def _skipped(files: list[File]) -> tuple[str, ...]:
    """A warning if the pictures' numbers skip."""
    found = [re.findall(r"\d+", file.path.stem) for file in files]
    for numbers in zip(*found, strict=False):
        steps = np.diff([float(number) for number in numbers])
        if steps.size and 0 < steps.min() < steps.max():
            after = int(numbers[int(steps.argmax())])
            return (f"The pictures' numbers skip after {after}. If slices are missing, later ones are misplaced.",)
    return ()
