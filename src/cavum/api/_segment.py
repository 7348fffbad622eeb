import warnings
from pathlib import Path

from cavum.io.hounsfield import require_hounsfield
from cavum.io.output import refuse_overwrite
from cavum.io.scans import ScanOptions, read_scan
from cavum.io.volumes import write_image
from cavum.segment.model import Model
from cavum.segment.predict import predict
from cavum.segment.prepare import prepared
from cavum.volume import LabelMap, Scan


def segment(
    scan: str | Path | Scan,
    output: str | Path | None = None,
    *,
    model: str | Path | Model = "sinus",
    options: ScanOptions | None = None,
) -> LabelMap:
    """Label a scan with a model: `sinus`, or a folder from `train`. The mask is on the scan's own grid.

    What the reader had to work around is raised as warnings.
    """
    if output is not None:
        refuse_overwrite([Path(output)], [scan])
    loaded = Model.load(model)
    image = read_scan(scan, options, job=loaded.card.name)
    require_hounsfield(image)
    for warning in image.warnings:
        warnings.warn(warning, stacklevel=2)
    mask = predict(prepared(image), loaded).labels("labels", image.grid)
    if output is not None:
        write_image(mask, Path(output))
    return mask
