from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cavum.api._extras import require_train_extra
from cavum.api._segment import scan_for
from cavum.io.output import refuse_overwrite, writing
from cavum.io.scans import ScanOptions
from cavum.io.volumes import write_image
from cavum.report.heat_map import heat_picture
from cavum.segment.model import Model
from cavum.volume import Scan
from cavum.volume.images import Image

if TYPE_CHECKING:
    from cavum.training.grad_cam import Explanation

VOLUME, PICTURE = "grad_cam.nii.gz", "grad_cam.png"


def explain(
    scan: str | Path | Scan,
    output: str | Path | None = None,
    *,
    model: str | Path | Model = "sinus",
    label: str | int | None = None,
    options: ScanOptions | None = None,
) -> Explanation:
    """Grad-CAM of a model on a scan, for one `label` by name or value, or for all together.

    Writes `grad_cam.nii.gz`, from 0 to 1 on the scan's own grid, and `grad_cam.png` to the folder `output`.
    """
    require_train_extra("Grad-CAM")
    from cavum.training import grad_cam
    from cavum.training.recipe import recipe_of

    if output is not None:
        refuse_overwrite([Path(output) / VOLUME, Path(output) / PICTURE], [scan])
    loaded = Model.load(model)
    image = scan_for(loaded, scan, options)
    result = grad_cam.explain(image, loaded, label)
    if output is not None:
        write_image(Scan(result.heat.array, image.grid), Path(output) / VOLUME)
        mask = Image(np.isin(result.mask.array, result.labels), image.grid)
        named = "all labels" if label is None else result.mask.names[result.labels[0]]
        title = f"Grad-CAM of {loaded.card.name}: {named}"
        with writing(Path(output) / PICTURE) as partial:
            heat_picture(image, result.heat, mask, recipe_of(loaded).windows_hu[0], title).save(partial)
    return result
