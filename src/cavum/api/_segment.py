import warnings
from pathlib import Path

from cavum.io.hounsfield import require_hounsfield
from cavum.io.output import refuse_overwrite
from cavum.io.scans import ScanOptions, read_scan
from cavum.io.volumes import check_image_name, write_image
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
        check_image_name(Path(output))
        refuse_overwrite([Path(output)], [scan])
    loaded = Model.load(model)
    image = scan_for(loaded, scan, options)
    mask = predict(image, loaded).labels("labels", image.grid)
    if output is not None:
        write_image(mask, Path(output))
    return mask


def scan_for(model: Model, scan: str | Path | Scan, options: ScanOptions | None) -> Scan:
    """Read, checked and prepared for a model."""
    image = read_scan(scan, options, job=model.card.name)
    require_hounsfield(image)
    for warning in image.warnings:
        warnings.warn(warning, stacklevel=3)
    return prepared(image)
