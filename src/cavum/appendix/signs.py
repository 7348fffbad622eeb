"""The two radiomics papers' CT signs: three are measured for the reader to confirm, the others are the reader's."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import ndimage

from cavum.appendix.tissue import FAT_SHELL_MM, Tissue
from cavum.errors import SettingsError
from cavum.io.tables_cells import NO, YES, category_key

TITLES = {
    "stone": "Stone or other dense content",
    "gas": "Gas in the lumen",
    "wall_calcification": "Wall calcification",
    "fat_stranding": "Fat stranding",
    "luminal_fat": "Fat in the lumen",
    "wall_thickening": "Thickened wall",
    "thin_wall": "Wall as a thin line",
    "caecal_thickening": "Thickened caecal wall",
    "intramural_gas": "Gas in the wall",
    "extraluminal_gas": "Gas outside the lumen",
    "pneumoperitoneum": "Pneumoperitoneum",
    "free_fluid": "Free fluid nearby",
    "perforation": "Perforation",
    "abscess": "Abscess",
    "peritonitis": "Peritonitis",
    "lymph_nodes": "Enlarged ileocaecal lymph nodes",
}
_CLEAR_OF_CAECUM_MM = 3.0


@dataclass(frozen=True)
class Sign:
    """`hu` and `point_mm` are those of the most extreme voxel that was found."""

    present: bool | None
    source: Literal["measured", "reader", "not_assessed"]
    hu: float | None = None
    point_mm: tuple[float, ...] | None = None


def checked_signs(entered: Mapping[str, bool | str]) -> dict[str, bool]:
    answers = {}
    for name, answer in entered.items():
        if name not in TITLES:
            raise SettingsError(f"There is no sign called {name!r}. Use one of {', '.join(TITLES)}.")
        if (key := category_key(str(answer))) not in (YES, NO):
            raise SettingsError(f"The sign {name} is given as {answer!r}. Write yes or no.")
        answers[name] = key == YES
    return answers


def assess_signs(tissue: Tissue, entered: Mapping[str, bool]) -> dict[str, Sign]:
    """The reader's word replaces a measurement."""
    signs = dict.fromkeys(TITLES, Sign(None, "not_assessed")) | _measured(tissue)
    return signs | {name: replace(signs[name], present=answer, source="reader") for name, answer in entered.items()}


def _measured(tissue: Tissue) -> dict[str, Sign]:
    own = tissue.inside & (tissue.along_mm > _CLEAR_OF_CAECUM_MM)
    # Only peaks count: a neighbour's gas, bone or contrast bleeds into the wall, but has its peak outside.
    hu = tissue.smooth_hu
    dark = own & tissue.gas & (tissue.depth_mm > 0.8) & (hu == ndimage.minimum_filter(hu, 3))
    dense = own & tissue.dense & (hu == ndimage.maximum_filter(hu, 3))
    central = tissue.depth_mm > np.minimum(0.5 * tissue.radius_mm, 2.5)

    def sign(voxels: np.ndarray) -> Sign:
        if not voxels.any():
            return Sign(False, "measured")
        voxel = np.argwhere(voxels)[np.abs(tissue.hu[voxels]).argmax()]
        return Sign(True, "measured", float(tissue.hu[tuple(voxel)]), tuple(tissue.grid.to_points(voxel).tolist()))

    return {"stone": sign(dense & central), "gas": sign(dark), "wall_calcification": sign(dense & ~central)}


def surrounding_fat_hu(tissue: Tissue) -> float | None:
    """The median, 2 to 7 mm from the wall, of what is neither gas nor above 15 HU. None if little is."""
    shell = (tissue.depth_mm < -FAT_SHELL_MM[0]) & (tissue.depth_mm > -FAT_SHELL_MM[1])
    shell &= (tissue.along_mm > _CLEAR_OF_CAECUM_MM) & ~tissue.inside
    fat = shell & ~ndimage.binary_dilation(tissue.gas) & (tissue.smooth_hu < 15)
    return float(np.median(tissue.hu[fat])) if np.count_nonzero(fat) > 0.2 * np.count_nonzero(shell) else None
