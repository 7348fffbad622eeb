"""Tubes from plain formulas, which owe nothing to the simulator that the wall model learned from."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from cavum.volume import Grid, LabelMap, Scan

GRID = Grid.build((56, 80, 110), (1.25, 0.8, 0.8), (-43.6, -31.6, -34.4))
X, Y, Z = np.moveaxis(GRID.to_points(np.moveaxis(np.indices(GRID.shape), 0, -1)), -1, 0).astype(np.float32)
BASE, TIP = (-24.0, 0.0, 0.0), (24.0, 0.0, 0.0)
FROM_AXIS = np.sqrt(np.maximum(X - TIP[0], 0) ** 2 + Y**2 + Z**2)
CAECUM = np.sqrt((X + 46) ** 2 + Y**2 + Z**2) - 22


def ball(centre, radius_mm):
    return np.sqrt((X - centre[0]) ** 2 + (Y - centre[1]) ** 2 + (Z - centre[2]) ** 2) - radius_mm


def scan_of(*shapes, fat_hu=-100, noise_hu=10):
    """Each shape is a distance that is negative inside it, and its HU."""
    hu = np.full(GRID.shape, fat_hu, np.float32)
    for distance, value in shapes:
        hu += np.clip(0.5 - distance / 0.8, 0, 1) * (value - hu)
    hu = ndimage.gaussian_filter(hu, 0.5 / GRID.spacing_mm) + np.random.default_rng(0).normal(0, noise_hu, GRID.shape)
    return Scan(np.rint(np.maximum(hu, -1024)).astype(np.int16), GRID, "CT")


def appendix(width_mm, lumen_hu=15, *extras, wall_mm=1.6, wall_hu=50, distance=FROM_AXIS, **options):
    outer = distance - width_mm / 2
    return scan_of((outer, wall_hu), (outer + wall_mm, lumen_hu), (CAECUM, 35), *extras, **options)


def mask_of(inside):
    return LabelMap(np.asarray(inside, np.uint8), GRID)


def tube_mask(width_mm):
    return mask_of((width_mm / 2 > FROM_AXIS) & (BASE[0] <= X))


def turned(image, axes, flips):
    """The same patient, stored in another order."""
    image = image.transpose(axes).crop(tuple(slice(None, None, step) for step in flips))
    return replace(image, array=np.ascontiguousarray(image.array))
