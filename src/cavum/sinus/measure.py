"""The figures of each cavity and of the airway."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from cavum.sinus.anatomy import Anatomy
from cavum.sinus.coverage import air_status, cavity_status
from cavum.sinus.lund_mackay import kennedy, lund_mackay
from cavum.sinus.opacification import WINDOW_HU, thickest_lining_mm
from cavum.sinus.regions import CAVITIES, NASAL_AIR, NASOPHARYNX_AIR, SIDES, SINUSES
from cavum.sinus.result import AirVolume, Region, as_point
from cavum.volume import Box


def measure_cavities(anatomy: Anatomy, opacified: np.ndarray) -> dict[str, Region]:
    regions = {}
    for (value, name), (mask, box) in zip(CAVITIES.items(), _parts(anatomy.cavities, len(CAVITIES)), strict=True):
        sinus, side = divmod(value - 1, 2)
        status = cavity_status(anatomy, SINUSES[sinus], side, mask, box)
        if box is None or status not in ("measured", "cut_off"):
            regions[name] = Region(status, lund_mackay=0, kennedy=0) if status == "absent" else Region(status)
            continue
        grid, hu, tissue = anatomy.scan.grid.crop(box), anatomy.scan.array[box][mask], opacified[box] & mask
        share = float(np.count_nonzero(tissue) / hu.size)
        percent = round(100 * share, 1)
        has_lining = "ethmoid" not in name and lund_mackay(percent) == 1
        regions[name] = Region(
            status,
            volume_ml=round(hu.size * grid.voxel_ml, 2),
            air_volume_ml=round((1 - share) * hu.size * grid.voxel_ml, 2),
            opacification_pct=percent,
            window_pct=round(100 * float(np.mean((hu >= WINDOW_HU[0]) & (hu <= WINDOW_HU[1]))), 1),
            lund_mackay=lund_mackay(percent),
            kennedy=kennedy(percent),
            thickest_lining_mm=round(thickest_lining_mm(mask, tissue, grid), 1) if has_lining else None,
            centre_mm=as_point(grid.to_points(np.argwhere(mask).mean(axis=0))),
        )
    return regions


def measure_airway(anatomy: Anatomy) -> dict[str, AirVolume]:
    spaces = [("nasal_cavity", side, f"nasal_cavity_{SIDES[side]}") for side in (0, 1)] + [
        ("nasopharynx", 1, "nasopharynx")
    ]
    volumes = {}
    for (space, side, name), (mask, box) in zip(
        spaces, [*_parts(anatomy.air, NASOPHARYNX_AIR)][NASAL_AIR - 1 :], strict=True
    ):
        status = air_status(anatomy, space, side, mask, box)
        volume_ml = round(int(mask.sum()) * anatomy.scan.grid.voxel_ml, 2)
        volumes[name] = AirVolume(status, None if status == "not_in_view" else volume_ml)
    return volumes


def _parts(labels: np.ndarray, count: int) -> Iterator[tuple[np.ndarray, Box | None]]:
    """Each label's mask, within its box plus one voxel."""
    for value, tight in enumerate(ndimage.find_objects(labels, count), start=1):
        box = tight and tuple(slice(max(part.start - 1, 0), part.stop + 1) for part in tight)
        yield (labels[box] == value if box else np.zeros((0, 0, 0), bool)), box
