"""Undoing what an export did to the darkest values, before a model sees them."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from cavum.volume import PADDING_BELOW_HU, PADDING_HU, Scan
from cavum.volume.orientation import reorient

_TISSUE_HU = -300


def prepared(scan: Scan) -> Scan:
    return _with_air_restored(_with_padding_marked(scan))


def _with_padding_marked(scan: Scan) -> Scan:
    """Some scanners fill the corners outside their field of view with -1024, and pictures have them black.

    Such a corner has the lowest value in every slice, and meets tissue with no skin between. Taken for air, it would
    become part of any sinus that it cuts.
    """
    for view in (scan, reorient(scan)):
        brightest, darkest = view.array.max(axis=0), view.array[:: len(view.array) // 8 + 1].min()
        flat = ndimage.binary_opening(brightest <= darkest + _black_hu(scan), np.ones((3, 3)))
        edge = ndimage.binary_dilation(flat) & ~flat
        if darkest > PADDING_BELOW_HU and edge.any() and np.mean(view.array[:, edge] > _TISSUE_HU) > 0.15:
            hu = view.array.astype(np.result_type(view.array, np.int16))
            hu[:, flat] = PADDING_HU
            return reorient(replace(view, array=hu), scan.grid.direction)
    return scan


def _black_hu(scan: Scan) -> float:
    """How far JPEG's ringing lifts black."""
    return 0.04 * (scan.window_hu[1] - scan.window_hu[0]) if scan.window_hu else 0


def _with_air_restored(scan: Scan) -> Scan:
    """In exported pictures, everything below the window is black. Black is air, so stretch the darkest greys down."""
    if scan.window_hu is None or scan.window_hu[0] <= -950:
        return scan
    low = scan.window_hu[0]
    blackness = np.clip((low + 130 - scan.array) / 100, 0, 1, dtype=np.float32) * scan.in_view
    return replace(scan, array=scan.array - blackness * np.float32(1000 + low))
