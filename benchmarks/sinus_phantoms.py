"""Changes to a scan whose effect on the scorecard is known. Written apart from training's simulator, on purpose.

Training works out each voxel's share of air and paints smooth random shapes. Here, tissue is laid over the scan
wherever it is denser than what is there, which also wipes out thin septa, in the shapes of polyps, levels and rinds.
"""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from cavum.volume import Grid, Scan
from cavum.volume.images import bounding_box
from cavum.volume.resample import resample_scan
from cavum.volume.transforms import coordinates, rotation


def lay_tissue(scan, diseased, rng, air_to_keep=None):
    """The tissue also covers the blurred rim of the wall, up to 2 mm out, wherever no other air is nearer."""
    box = bounding_box(diseased, margin=6)
    if box is None:
        return scan
    spacing, hu, diseased = scan.grid.spacing_mm, scan.array[box].astype(np.float32), diseased[box]
    if air_to_keep is None:
        air_to_keep = (hu < -600) & ~ndimage.binary_dilation(diseased)
    else:
        air_to_keep = air_to_keep[box] | (hu < -600) & ~ndimage.binary_dilation(diseased)
    away_mm = ndimage.distance_transform_edt(~diseased, spacing)
    covered = (away_mm < 2) & (away_mm < ndimage.distance_transform_edt(~air_to_keep, spacing))
    share = ndimage.gaussian_filter(covered.astype(np.float32), 0.45 / spacing)
    tissue = rng.uniform(15, 55) + 25 * ndimage.gaussian_filter(rng.standard_normal(hu.shape), 0.6 / spacing)
    array = scan.array.astype(np.float32)
    array[box] = np.where(scan.in_view[box], hu + share * np.maximum(tissue - hu, 0), hu)
    return replace(scan, array=array)


def diseased_part(cavity, grid, kind, rng):
    """`kind` is clear, full or partial. A partial one is 15 to 85% of the cavity."""
    part = np.zeros_like(cavity)
    box = bounding_box(cavity, margin=1)
    if kind != "partial" or box is None:
        return cavity if kind == "full" else part
    inside, (x, y, z) = cavity[box], coordinates(grid.crop(box))
    depth_mm = ndimage.distance_transform_edt(ndimage.binary_closing(inside) | inside, grid.spacing_mm)
    shape = rng.choice(["polyps", "level", "rind"])
    if shape == "polyps":
        roots = rng.permutation(np.argwhere(inside & (depth_mm < 1.1)))[:3]
        order = np.min([np.sqrt(sum((axis - axis[tuple(root)]) ** 2 for axis in (x, y, z))) for root in roots], axis=0)
    else:
        order = -y if shape == "level" else depth_mm + 0.15 * z
    part[box] = inside & (order <= np.quantile(order[inside], rng.uniform(0.15, 0.85)))
    return part


def plugged(scan, centre_mm, rng, radius_mm=5):
    distance_mm = np.sqrt(sum((axis - at) ** 2 for axis, at in zip(coordinates(scan.grid), centre_mm, strict=True)))
    return lay_tissue(scan, distance_mm < radius_mm, rng)


def rotated(scan, degrees):
    """The head turned within the scanner, and sampled again at the same spacing."""
    turned = scan.moved(rotation(degrees, scan.grid.centre_mm))
    low, high = turned.grid.corners_mm.min(axis=0), turned.grid.corners_mm.max(axis=0)
    return resample_scan(turned, Grid.build((high - low)[::-1] // scan.grid.spacing_mm + 1, scan.grid.spacing_mm, low))


def noisy(scan, rng, sd_hu=40):
    return replace(scan, array=scan.array + rng.normal(0, sd_hu, scan.grid.shape).astype(np.float32))


def with_double_thickness(scan):
    pairs = len(scan.array) // 2
    grid = Grid.build(
        (pairs, *scan.grid.shape[1:]),
        scan.grid.spacing_mm * (2, 1, 1),
        scan.grid.to_points((0.5, 0, 0)),
        scan.grid.direction,
    )
    return Scan(scan.array[: 2 * pairs].reshape(pairs, 2, *grid.shape[1:]).mean(axis=1, dtype=np.float32), grid)
