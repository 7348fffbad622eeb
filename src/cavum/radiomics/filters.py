"""The derived images of one block of a canvas. Each reads no further beyond the block than its filter reaches."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import SimpleITK as sitk

from cavum.radiomics.canvas import Canvas, widened, within
from cavum.radiomics.settings import Settings
from cavum.radiomics.wavelet import wavelet_bands
from cavum.radiomics.workers import Workers
from cavum.volume import Box

LOG_REACH_SIGMAS = 20
"""The recursive Gaussian never ends, but its weights have fallen below 1e-11 by here."""


def derived_images(
    kind: str, canvas: Canvas, box: Box, settings: Settings, workers: Workers, warn: Callable[[str], None]
) -> dict[str, Callable[[], np.ndarray]]:
    """The images of one type: each one's prefix, and a function that computes it."""
    if kind == "Original":
        return {"original": partial(canvas.take, box)}
    if kind == "Wavelet":
        return wavelet_bands(canvas, box, settings, workers)
    if kind == "Gradient":
        return {"gradient": partial(_gradient, canvas, box, settings.gradient_use_spacing)}
    if kind != "LoG":
        return {kind.lower(): partial(_mapped, kind, canvas, box, canvas.peak)}
    images: dict[str, Callable[[], np.ndarray]] = {}
    for sigma_mm in settings.sigmas_mm or ():
        needed = np.maximum(np.ceil(sigma_mm / canvas.grid.spacing_mm) + 1, 4)
        if (canvas.grid.shape < needed)[int(canvas.flat) :].any():
            warn(f"LoG with sigma {sigma_mm} was left out: the image is too small for it.")
        else:
            images[f"log-sigma-{str(sigma_mm).replace('.', '-')}-mm-3D"] = partial(_laplacian, canvas, box, sigma_mm)
    return images


def _mapped(kind: str, canvas: Canvas, box: Box, peak: float) -> np.ndarray:
    """Functions of each value, scaled so that the image's largest absolute value stays what it is."""
    x = canvas.take(box).astype(np.float64)
    if not peak:
        return x
    if kind == "Square":
        return (1 / math.sqrt(peak) * x) ** 2
    if kind == "SquareRoot":
        return np.sign(x) * np.sqrt(np.abs(x) * peak)
    if kind == "Logarithm":
        return np.sign(x) * np.log(np.abs(x) + 1) * (peak / np.log(peak + 1))
    return np.exp(np.log(peak) / peak * x)


def _laplacian(canvas: Canvas, box: Box, sigma_mm: float) -> np.ndarray:
    """ITK's recursive Laplacian of Gaussian, times sigma squared."""
    laplacian = sitk.LaplacianRecursiveGaussianImageFilter()
    laplacian.SetNormalizeAcrossScale(True)
    laplacian.SetSigma(sigma_mm)
    return _through_itk(laplacian, canvas, box, (LOG_REACH_SIGMAS * sigma_mm / canvas.grid.spacing_mm).astype(int) + 4)


def _gradient(canvas: Canvas, box: Box, use_spacing: bool) -> np.ndarray:
    gradient = sitk.GradientMagnitudeImageFilter()
    gradient.SetUseImageSpacing(use_spacing)
    return _through_itk(gradient, canvas, box, 1)


def _through_itk(operation: sitk.ImageFilter, canvas: Canvas, box: Box, reach: int | np.ndarray) -> np.ndarray:
    outer = widened(box, reach, canvas.grid.shape)
    block = canvas.take(outer)
    image = sitk.GetImageFromArray(block[0] if canvas.flat else block, isVector=False)
    image.SetSpacing(canvas.grid.spacing_mm[::-1][: image.GetDimension()].tolist())
    filtered = operation.Execute(image)
    return sitk.GetArrayViewFromImage(filtered).reshape(block.shape)[within(box, outer)].copy()
