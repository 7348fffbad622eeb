"""Seeded scans and masks, and a short way to measure them."""

import numpy as np
from scipy import ndimage

from cavum.radiomics import read_settings
from cavum.radiomics.extract import extract
from cavum.volume import Grid, LabelMap, Scan

SPACING_MM = 2.0, 0.7, 0.9


def tissue(seed, shape=(14, 30, 32)):
    """Smooth patches with noise on top, in the range of CT."""
    random = np.random.default_rng(seed)
    smooth = ndimage.gaussian_filter(random.normal(size=shape), 1.5)
    return (smooth / smooth.std() * 90 + random.normal(30, 12, shape)).astype(np.int16)


def blob(seed, shape=(14, 30, 32), share=0.5, margin=3):
    field = ndimage.gaussian_filter(np.random.default_rng(seed + 1000).normal(size=shape), 1.2)
    inside = np.zeros(shape, np.uint8)
    core = tuple(slice(margin, n - margin) for n in shape)
    inside[core] = field[core] >= np.quantile(field[core], 1 - share)
    return inside


def images(image, mask, spacing_mm=SPACING_MM):
    grid = Grid.build(image.shape, spacing_mm)
    return Scan(image, grid), LabelMap(mask, grid)


def measure(image, mask, types=None, classes=None, threads=1, spacing_mm=SPACING_MM, **setting):
    """The features of label 1."""
    document = {"setting": setting, "imageType": types or {"Original": {}}}
    settings = read_settings(document | ({"featureClass": dict.fromkeys(classes)} if classes else {}))
    (found,) = extract(*images(image, mask, spacing_mm), settings, [1], threads=threads)
    if found.error:
        raise found.error
    return found.features


def family(features, name, prefix="original"):
    start = f"{prefix}_{name}_"
    return {key.removeprefix(start): value for key, value in features.items() if key.startswith(start)}
