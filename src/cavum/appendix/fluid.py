"""The mucinous paper's region: the fluid in the lumen."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from cavum.appendix.sampling import first_crossing
from cavum.appendix.tissue import Tissue
from cavum.appendix.width import WidthProfile
from cavum.volume import LabelMap

FLUID_HU = (-10, 35)
USUAL_WALL_MM = 1.6
_LEAST_ACROSS_MM = 4.0
_LEAST_LENGTH_MM = 8
_DEPTHS_MM = np.arange(0.5, 5.1, 0.5)


@dataclass(frozen=True)
class Fluid:
    """Where the wall is no brighter than the fluid it cannot be seen, and `wall_mm` is assumed."""

    short_axis_mm: float
    mean_hu: float
    volume_ml: float
    wall_mm: float
    wall_seen: bool


def find_fluid(tissue: Tissue, profile: WidthProfile) -> tuple[Fluid, LabelMap] | None:
    """The lumen, wherever its middle is evenly of water's attenuation over 8 mm or more and 4 mm across."""
    along, short = np.array(profile.along_mm), np.array(profile.short_axis_mm)
    section = np.clip(np.searchsorted(along, tissue.along_mm), 0, len(along) - 1)
    core = tissue.inside & (tissue.depth_mm > np.maximum(0.45 * tissue.radius_mm, 2.0))
    core_hu, core_section = tissue.hu[core], section[core]
    watery = np.zeros(len(along), bool)
    for n in range(len(along)):
        if len(hu := core_hu[np.abs(core_section - n) <= 2]) >= 8:
            watery[n] = FLUID_HU[0] <= hu.mean() <= FLUID_HU[1] and hu.std() < 1.5 * tissue.noise_hu + 12
    watery = ndimage.binary_opening(watery, np.ones(_LEAST_LENGTH_MM))
    if not watery.any():
        return None
    clear = tissue.inside & watery[section] & ~ndimage.binary_dilation(tissue.gas | tissue.dense)
    seen_mm = _wall_thickness(tissue, clear, float(np.median(tissue.hu[core & watery[section]])))
    wall_mm = seen_mm or USUAL_WALL_MM
    across = (short - 2 * wall_mm)[watery & profile.counted].max(initial=0)
    region = clear & (tissue.depth_mm > wall_mm)
    if across < _LEAST_ACROSS_MM or np.count_nonzero(region) < 20:
        return None
    volume_ml = np.count_nonzero(region) * tissue.grid.voxel_ml
    fluid = Fluid(float(across), float(tissue.hu[region].mean()), float(volume_ml), wall_mm, seen_mm is not None)
    return fluid, LabelMap(region.view(np.uint8), tissue.grid)


def _wall_thickness(tissue: Tissue, voxels: np.ndarray, fluid_hu: float) -> float | None:
    """The depth at which the wall's brightness has fallen halfway to the fluid's."""
    depth, hu = tissue.depth_mm[voxels], tissue.hu[voxels]
    layers = [hu[np.abs(depth - level) < 0.3] for level in _DEPTHS_MM]
    excess = np.array([np.median(layer) - fluid_hu if len(layer) >= 20 else 0 for layer in layers])
    peak = int(excess[:6].argmax())
    if excess[peak] < 15:
        return None
    inner = float(first_crossing(excess[peak:], _DEPTHS_MM[peak:], excess[peak] / 2))
    return None if np.isnan(inner) else inner
